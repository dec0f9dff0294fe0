name: stepsight check
description: Finds broken, repeated, misplaced and outdated pictures in guides.
inputs:
  path:
    description: A page, or a folder of pages.
    default: .
  built:
    description: >-
      The folder of the built site, from an earlier step. Give it wherever there is a build: it then says which
      pictures each page shows and whether they are there, for any generator.
    default: ""
  changed-since:
    description: >-
      A branch or commit, such as the base of a pull request. Only what differs from it is checked, and the job's summary
      shows each changed picture beside its old one. The checkout needs `fetch-depth: 0`.
    default: ""
  arguments:
    description: Further options of `stepsight check`, parted by spaces, such as `--no-model`.
    default: ""
  report:
    description: The name of the artifact that gets the HTML report if there are findings or changes. Empty for none.
    default: stepsight-report
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Make the light install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        # This Python looks for its library in the hosted tool cache, and lies elsewhere in a container or on a runner
        # of your own. Only our own steps are told where, so that the job's other programs keep their libraries.
        libraries="$(dirname "$(dirname "$PYTHON")")/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        export LD_LIBRARY_PATH="$libraries"
        echo "libraries=$libraries" >> "$GITHUB_OUTPUT"
        "$PYTHON" -m venv "$RUNNER_TEMP/stepsight/venv"
        scripts="$RUNNER_TEMP/stepsight/venv/$([ "$RUNNER_OS" = Windows ] && echo Scripts || echo bin)"
        cd "$GITHUB_ACTION_PATH"
        "$scripts/pip" install --quiet --no-deps --requirement light/requirements.lock .
        if [[ $ARGUMENTS == *--judge* ]]; then "$scripts/pip" install --quiet --constraint requirements.lock openai; fi
        echo "stepsight=$scripts/stepsight" >> "$GITHUB_OUTPUT"
        # Which models a run needs depends on its options, and on the revisions and conversion of this release.
        models=$({ echo "$ARGUMENTS"; cat src/stepsight/features/{hub,int8/weights}.py; } | git hash-object --stdin)
        echo "models=stepsight-models-$RUNNER_OS-$models" >> "$GITHUB_OUTPUT"

    - id: models
      uses: actions/cache/restore@v4
      with:
        path: |
          ${{ runner.temp }}/stepsight/hub
          ${{ runner.temp }}/stepsight/cache/models
        key: ${{ steps.install.outputs.models }}
    - id: features
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/stepsight/cache/features-*
        key: stepsight-features-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: stepsight-features-

    - id: check
      name: Check the photos
      shell: bash
      env:
        STEPSIGHT: ${{ steps.install.outputs.stepsight }}
        STEPSIGHT_CACHE: ${{ runner.temp }}/stepsight/cache
        HF_HUB_CACHE: ${{ runner.temp }}/stepsight/hub
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        PAGES: ${{ inputs.path }}
        BUILT: ${{ inputs.built }}
        SINCE: ${{ inputs.changed-since }}
        ARGUMENTS: ${{ inputs.arguments }}
        REPORT: ${{ inputs.report }}
      run: |
        read -r -d '' -a arguments <<< "$ARGUMENTS" || true
        if [ -n "$BUILT" ]; then arguments+=("--built=$BUILT"); fi
        if [ -n "$SINCE" ]; then arguments+=("--changed-since=$SINCE"); fi
        summary="$RUNNER_TEMP/stepsight/summary.md" page="$RUNNER_TEMP/stepsight/report.html"
        rm -f "$summary" "$page"
        if [ -n "$REPORT" ]; then arguments+=("--report=$page"); fi
        status=0
        "$STEPSIGHT" check "${arguments[@]}" "--report=$summary" --format github -- "$PAGES" || status=$?
        echo "status=$status" >> "$GITHUB_OUTPUT"
        # GitHub keeps ten annotations of each level for a step. The summary has every finding.
        if [ -f "$summary" ]; then cat "$summary" >> "$GITHUB_STEP_SUMMARY"; fi
        if [ -f "$page" ] && grep -q '^### ' "$summary"; then echo "report=$page" >> "$GITHUB_OUTPUT"; fi

    - if: steps.check.outputs.report != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.report }}
        path: ${{ steps.check.outputs.report }}
    # After status 2 a download may be half done, and a cache cannot be changed later.
    - if: steps.models.outputs.cache-hit != 'true' && steps.check.outputs.status < 2
      uses: actions/cache/save@v4
      with:
        path: |
          ${{ runner.temp }}/stepsight/hub
          ${{ runner.temp }}/stepsight/cache/models
        key: ${{ steps.install.outputs.models }}
    - uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/stepsight/cache/features-*
        key: ${{ steps.features.outputs.cache-primary-key }}

    - name: Fail on findings
      shell: bash
      env:
        STATUS: ${{ steps.check.outputs.status }}
      run: exit "$STATUS"
