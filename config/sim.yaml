# For all the simulation's nodes at once; each takes the names it knows. See docs/reference.md.
/**:
  ros__parameters:
    policy: graphical_block_ucl
    patch_size: 1.0
    robot_radius: 0.22
    sample_period: 2.0
    # max_steps: 400   # by default; with a threshold it ends when all is decided
    seed: 0

    field: gas
    motion: still
    rate: 5.0
    drive_speed: 0.5
    speed: 20.0
