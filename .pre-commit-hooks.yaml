# A changed or deleted photo can break any page, and pre-commit names no deleted files.
# So the hooks run at every commit and check the whole site; the cache keeps that quick.
# pre-commit runs `pip install . ADDITIONAL_DEPENDENCIES` in its clone, which these make the light install.
- id: stepsight
  name: stepsight check
  description: Finds broken, repeated, misplaced and outdated pictures in guides.
  entry: stepsight check
  args: [.]
  language: python
  additional_dependencies: [--no-deps, --requirement=light/requirements.lock]
  pass_filenames: false
  always_run: true

- id: stepsight-no-model
  name: stepsight check --no-model
  description: Finds missing, unreadable and duplicate photos in guides, with no download.
  entry: stepsight check --no-model
  args: [.]
  language: python
  additional_dependencies: [--no-deps, --requirement=light/requirements.lock]
  pass_filenames: false
  always_run: true
