name: colcon

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build-and-test:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted]
    runs-on: ubuntu-latest
    container: ros:${{ matrix.distro }}-ros-base
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    env:
      # colcon and rosdep do not look for a package inside another one.
      PACKAGES: src/forage_bandit src/forage_bandit/interfaces/forage_bandit_msgs
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/forage_bandit

      - name: Install the dependencies
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          read -ra packages <<< "$PACKAGES"
          rosdep install --from-paths "${packages[@]}" --ignore-src --default-yes

      - name: Build
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          read -ra packages <<< "$PACKAGES"
          colcon build --base-paths "${packages[@]}"

      - name: Test
        run: |
          source install/setup.bash
          # The launch tests would skip without these, and the job would still pass.
          python3 -c 'import forage_bandit_msgs, launch_testing, launch_xml, nav2_msgs, ros2launch, tf2_ros'
          read -ra packages <<< "$PACKAGES"
          colcon test --base-paths "${packages[@]}" --return-code-on-test-failure \
            --event-handlers console_direct+ --pytest-args ' --thorough'

      - name: Show the failures
        if: failure()
        run: colcon test-result --verbose
