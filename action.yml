name: Set up Uncanny
description: Installs the Uncanny SDK, so that CANN programs build, run and are checked with no NPU.
inputs:
  prefix:
    description: The folder to install into. The default is in the runner's temporary folder.
    default: ""
  soc:
    description: The chip whose rules apply in later steps, such as Ascend310P3.
    default: ""
  cxx-abi:
    description: Which of ATB's two folders ATB_HOME_PATH names, 0 or 1.
    default: "0"
outputs:
  prefix:
    description: The folder that holds the SDK.
    value: ${{ steps.install.outputs.prefix }}
runs:
  using: composite
  steps:
    # Inputs pass through the environment: written into the script, they would be run as code.
    - id: install
      shell: bash
      env:
        INPUT_PREFIX: ${{ inputs.prefix }}
        INPUT_SOC: ${{ inputs.soc }}
        INPUT_CXX_ABI: ${{ inputs.cxx-abi }}
      run: |
        "$GITHUB_ACTION_PATH/tools/action.sh"
