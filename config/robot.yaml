# The settings that most robots need. docs/reference.md lists them all.
/**:
  ros__parameters:
    navigation: nav2
    pose_source: tf
    base_frame: base_link
    robot_radius: 0.22     # as in Nav2's costmaps
    patch_size: 1.0

    noise_std: 0.0         # of one message; 0 estimates it
    minimize: false
    sample_period: 2.0
    response_time: 0.0     # seconds, for a slow sensor such as a metal-oxide one
    # no_signal: [0.0]     # what the driver says when it hears nothing

    goal_timeout: 30.0
    autostart: true
    # battery_topic: battery_state
    # state_file: ~/forage/state.npz
    # log_file: ~/forage/run.jsonl
