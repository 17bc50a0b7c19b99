from glob import glob

from setuptools import find_packages, setup

NAME = 'forage_bandit'
MESSAGES = ['diagnostic-msgs', 'geometry-msgs', 'nav-msgs', 'sensor-msgs', 'std-srvs',
            'visualization-msgs']
# With these the tests compile nav2_msgs, which has no wheel.
BUILD_TOOLS = ['ament-cmake', 'ament-cmake-gen-version-h', 'ament-cmake-gmock',
               'ament-cmake-gtest', 'ament-cmake-include-directories', 'ament-cmake-pytest',
               'ament-cmake-ros', 'ament-package', 'domain-coordinator', 'python-cmake-module',
               'rosidl-core-generators', 'rosidl-default-generators']


def ros_wheels(rclpy: str, messages: str) -> list[str]:
    return [f'ros-rclpy[fastrtps]=={rclpy}', *(f'ros-{name}=={messages}' for name in MESSAGES)]


setup(
    name=NAME,
    version='1.0.0',
    description='Searches or maps a floor with a noisy sensor.',
    maintainer='forage_bandit maintainers',
    maintainer_email='maintainers@forage-bandit.example',
    license='Apache-2.0',
    packages=find_packages(include=[NAME, f'{NAME}.*']),
    package_data={NAME: ['py.typed'], f'{NAME}._report': ['templates/*']},
    data_files=[
        ('share/ament_index/resource_index/packages', [f'resource/{NAME}']),
        (f'share/{NAME}', ['package.xml']),
        (f'share/{NAME}/launch', glob('launch/*.launch.py')),
        (f'share/{NAME}/config', glob('config/*')),
    ],
    install_requires=['jinja2', 'matplotlib', 'networkx', 'numpy', 'openpyxl', 'pillow', 'psutil',
                      'pynmea2', 'pyproj', 'python-dateutil', 'pyyaml', 'scipy', 'tqdm'],
    extras_require={
        'ros': ros_wheels('7.1.6', '5.3.6'),  # Jazzy
        'ros-kilted': ros_wheels('9.1.2', '5.5.1'),
        'bag': ['rosbags>=0.10', 'lz4', 'zstandard'],
        'test': ['pytest', 'pytest-xdist', 'hypothesis'],
        'test-wheels': ['catkin-pkg', 'empy<4', 'river', 'setuptools',
                        *(f'ros-jazzy-{name}' for name in BUILD_TOOLS)],
    },
    entry_points={
        'console_scripts': [
            f'forage = {NAME}._cli.main:main',
            f'forager = {NAME}._ros.forager.node:main',
            f'sim_map = {NAME}._ros.sim.map:main',
            f'sim_robot = {NAME}._ros.sim.robot:main',
            f'sim_sensor = {NAME}._ros.sim.sensor:main',
            f'sim_referee = {NAME}._ros.sim.referee:main',
        ],
    },
)
