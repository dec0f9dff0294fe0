# Copy this to .github/workflows/photos.yml, and put the URL of stepsight's repository in place of STEPSIGHT_URL.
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
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install torch --index-url https://download.pytorch.org/whl/cpu
      - run: pip install git+STEPSIGHT_URL

      - id: models
        uses: actions/cache/restore@v4
        with:
          path: |
            ~/.cache/huggingface
            ~/.cache/stepsight/models
          key: stepsight-models-1
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/stepsight/features-*
          key: stepsight-features-${{ github.run_id }}
          restore-keys: stepsight-features-

      - run: stepsight check docs --format github

      # Findings fail the step above. The report and the caches are kept all the same.
      - if: failure()
        run: stepsight check docs --format html --output photos.html || true
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: photos
          path: photos.html
      - if: always() && steps.models.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: |
            ~/.cache/huggingface
            ~/.cache/stepsight/models
          key: stepsight-models-1
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/stepsight/features-*
          key: stepsight-features-${{ github.run_id }}
