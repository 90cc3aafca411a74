# shellcheck shell=bash disable=SC2154
_uncanny_kit=$_uncanny_here/latest

# Scripts use these two names for purposes of their own, so only an SDK's value is replaced.
case ${ASCEND_HOME:-} in '' | "${ASCEND_HOME_PATH:-}") export ASCEND_HOME="$_uncanny_kit" ;; esac
case ${INSTALL_DIR:-} in '' | "${ASCEND_HOME_PATH:-}") export INSTALL_DIR="$_uncanny_kit" ;; esac

export ASCEND_HOME_PATH="$_uncanny_kit"
export ASCEND_TOOLKIT_HOME="$_uncanny_kit"
export ASCEND_CUSTOM_PATH="${_uncanny_here%/*}"
export ASCEND_OPP_PATH="$_uncanny_kit/opp"
export DDK_PATH="$_uncanny_kit"
export NPU_HOST_LIB="$_uncanny_kit/runtime/lib64/stub"

# Our streams are queues already. torch_npu's own would add two threads that want cores.
export TASK_QUEUE_ENABLE="${TASK_QUEUE_ENABLE:-0}"

_uncanny_prepend PATH "$_uncanny_kit/bin"
_uncanny_prepend LD_LIBRARY_PATH "$_uncanny_kit/lib64"
_uncanny_prepend CMAKE_PREFIX_PATH "$_uncanny_kit"
_uncanny_prepend PKG_CONFIG_PATH "$_uncanny_kit/lib64/pkgconfig"

unset _uncanny_here _uncanny_kit
unset -f _uncanny_prepend
