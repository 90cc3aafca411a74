"""Programs build against the SDK with the flags that they already have, and run."""

import shlex
from pathlib import Path

import pytest

PROBE = Path(__file__).with_name("probe.c")
PRINTS = "0 0 3\n"
VENDOR = ["-lascendcl", "-lnnopbase", "-lopapi", "-latb"]
HABITUAL = ["-lacl_op_compiler", "-lruntime", "-lhccl", "-lasdops"]
KIT = "ascend-toolkit/latest"


@pytest.mark.parametrize(
    ("include", "lib"),
    [
        (f"{KIT}/include", f"{KIT}/lib64"),
        (f"{KIT}/acllib/include", f"{KIT}/acllib/lib64"),
        (f"{KIT}/fwkacllib/include", f"{KIT}/fwkacllib/lib64"),
        (f"{KIT}/runtime/include", f"{KIT}/runtime/lib64"),
        (f"{KIT}/runtime/include", f"{KIT}/runtime/lib64/stub"),
        ("nnal/atb/latest/atb/cxx_abi_0/include", "nnal/atb/latest/atb/cxx_abi_0/lib"),
        ("nnal/atb/latest/atb/cxx_abi_1/include", "nnal/atb/latest/atb/cxx_abi_1/lib"),
        ("include", "lib64"),
    ],
)
def test_each_folder_serves_without_set_env(sdk, run, tmp_path, include, lib):
    program = tmp_path / "probe"
    folders = ["-I", sdk.prefix / include, "-L", sdk.prefix / lib]
    run("cc", PROBE, "-o", program, *folders, "-Wl,--no-as-needed", *VENDOR, *HABITUAL)
    assert run(program, env={"LD_LIBRARY_PATH": sdk.prefix / lib}).stdout == PRINTS
    assert sdk.run(program).stdout == PRINTS


@pytest.mark.parametrize("libraries", [VENDOR, ["-luncanny"], ["-lascendcl", "-luncanny"]])
def test_with_set_env(sdk, tmp_path, libraries):
    script = f"""
        c++ -x c++ {shlex.quote(str(PROBE))} -I"$ASCEND_HOME_PATH/include" \
            -L"$ASCEND_HOME_PATH/lib64" -L"$ATB_HOME_PATH/lib" {" ".join(libraries)}
        ./a.out"""
    assert sdk.shell(script, cwd=tmp_path).stdout == PRINTS


def test_a_subfolder_as_the_only_include_folder(sdk, run):
    for folder, header in [
        ("acl", "acl.h"),
        ("aclnn", "aclnn_base.h"),
        ("aclnnop", "aclnn_layer_norm.h"),
        ("atb", "atb_infer.h"),
    ]:
        flags = ["-E", "-xc++", "-I", sdk.kit / "include" / folder]
        assert "aclError" in run("c++", *flags, "-", input=f"#include <{header}>").stdout


@pytest.mark.parametrize("found_by", ["set_env", "prefix"])
def test_find_package(sdk, run, tmp_path, found_by):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(probe C)
        find_package(Uncanny REQUIRED)
        find_package(Uncanny ${{Uncanny_VERSION}} EXACT REQUIRED)
        add_executable(probe [[{PROBE}]])
        target_link_libraries(probe Uncanny::uncanny)""")
    configure = ("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    if found_by == "set_env":
        sdk.run(*configure)
    else:
        run(*configure, f"-DCMAKE_PREFIX_PATH={sdk.prefix}")
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build/probe").stdout == PRINTS


def test_pkg_config(sdk, tmp_path):
    flags = shlex.split(sdk.run("pkg-config", "--cflags", "--libs", "uncanny").stdout)
    sdk.run("cc", PROBE, "-o", tmp_path / "probe", *flags)
    assert sdk.run(tmp_path / "probe").stdout == PRINTS
