"""Builds our own interfaces, and a nav2_msgs with only Jazzy's NavigateToPose, where absent."""

import ctypes
import fcntl
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from . import ROOT

NAV2_FILES = {
    'action/NavigateToPose.action': """\
geometry_msgs/PoseStamped pose
string behavior_tree
---
uint16 error_code
string error_msg
---
geometry_msgs/PoseStamped current_pose
builtin_interfaces/Duration navigation_time
builtin_interfaces/Duration estimated_time_remaining
int16 number_of_recoveries
float32 distance_remaining
""",
    'package.xml': """\
<package format="3">
  <name>nav2_msgs</name><version>0.0.0</version><description>For tests.</description>
  <maintainer email="maintainers@forage-bandit.example">forage_bandit maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
""",
    'CMakeLists.txt': """\
cmake_minimum_required(VERSION 3.16)
project(nav2_msgs)
foreach(needed ament_cmake rosidl_default_generators action_msgs geometry_msgs)
  find_package(${needed} REQUIRED)
endforeach()
rosidl_generate_interfaces(nav2_msgs action/NavigateToPose.action DEPENDENCIES geometry_msgs)
ament_package()
""",
}


def _correct_wheels():
    """The wheels' CMake files name include folders of the machine that built them."""
    for file in Path(sys.prefix).glob('share/*/cmake/*rosidl_generator_py*.cmake'):
        text = file.read_text()
        corrected = re.sub(r'/opt/python/[^;"]*/include/python3\.\d+',
                           sysconfig.get_path('include'),
                           re.sub(r'[^;" ]*/numpy/_?core/include', np.get_include(), text))
        if corrected != text:
            file.write_text(corrected)


def _build(package, folder):
    if package == 'nav2_msgs':
        for name, text in NAV2_FILES.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    else:
        shutil.copytree(ROOT / 'interfaces' / package, folder, dirs_exist_ok=True)
    _correct_wheels()
    prefixes = os.environ.get('AMENT_PREFIX_PATH', sys.prefix)
    environment = os.environ | {'AMENT_PREFIX_PATH': prefixes, 'CMAKE_PREFIX_PATH': prefixes,
                                'PATH': f'{sys.prefix}/bin:{os.environ["PATH"]}'}
    for command in (['-B', 'build', f'-DCMAKE_INSTALL_PREFIX={folder}/install',
                     '-DBUILD_TESTING=OFF',
                     f'-DCMAKE_INSTALL_RPATH={folder}/install/lib',
                     f'-DPython3_EXECUTABLE={sys.executable}'],
                    ['--build', 'build', '--parallel', str(os.cpu_count()), '--target', 'install']):
        done = subprocess.run(['cmake', *command], cwd=folder, env=environment, text=True,
                              capture_output=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


def provide(package, shared_folder, patch):
    """Make a package importable here and in the processes started from now on."""
    if importlib.util.find_spec(package):
        return
    pytest.importorskip('rosidl_adapter', reason=f'{package} cannot be built without rosidl')
    if not (shutil.which('cmake') and shutil.which('c++')
            and Path(sysconfig.get_path('include'), 'Python.h').exists()):
        pytest.skip(f"{package} cannot be built without cmake, C++ and Python's headers")
    folder = shared_folder / package
    with (shared_folder / 'building').open('w') as lock:  # once for all parallel workers
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / 'install').exists():
            _build(package, folder)
    packages = next((folder / 'install').glob(f'**/*-packages/{package}')).parent
    patch.syspath_prepend(packages)
    patch.setenv('PYTHONPATH', str(packages), prepend=':')
    patch.setenv('LD_LIBRARY_PATH', str(folder / 'install/lib'), prepend=':')
    for library in (folder / 'install/lib').glob('*.so'):  # a running process ignores that path
        ctypes.CDLL(str(library))
