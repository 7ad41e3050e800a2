name: ptspec
description: Validates a reader or a writer of torch.save files against the corpus.

inputs:
  reader:
    description: The command of a reader's adapter. Give this or `writer`.
  writer:
    description: The command of a writer's adapter.
  baseline:
    description: The file of known failures.
  unsupported:
    description: The features that the implementation lacks, with commas between them.
  options:
    description: Further arguments of `ptspec validate`. Quotes group words, and nothing is expanded.
  archive:
    description: An archive from `./run package`, to use in place of building ptspec.
  working-directory:
    description: The folder in which the adapter runs, and from which the other inputs' paths start.
    default: .

# Inputs reach the script through its environment alone, so no shell reads them as code.
runs:
  using: composite
  steps:
    - id: source
      if: inputs.archive == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/conformance/package/action" key'
    - id: cache
      if: inputs.archive == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/ptspec
        key: ${{ steps.source.outputs.key }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_ARCHIVE: ${{ inputs.archive }}
      run: '"$GITHUB_ACTION_PATH/conformance/package/action" install'
    # Now and not at the job's end, which would keep nothing of a job that fails.
    - if: inputs.archive == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/ptspec
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_READER: ${{ inputs.reader }}
        INPUT_WRITER: ${{ inputs.writer }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_UNSUPPORTED: ${{ inputs.unsupported }}
        INPUT_OPTIONS: ${{ inputs.options }}
      run: '"$GITHUB_ACTION_PATH/conformance/package/action" validate'
