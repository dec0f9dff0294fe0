# Copy this to .github/workflows/photos.yml. Put stepsight's repository and a tag or commit of it in the last step.
name: Photos
on:
  pull_request:
  push:
    branches: [main] # pull requests start from the cache of the main branch
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
          fetch-depth: 0 # `check` reads the history of pictures
      # Build the site as you publish it. Without a build, leave out this step and `built`.
      - run: pipx run mkdocs build --site-dir site
      - uses: OWNER/stepsight@TAG_OR_COMMIT
        with:
          path: docs
          built: site
          changed-since: ${{ github.event.pull_request.base.sha }} # empty on a push, which checks the whole site
