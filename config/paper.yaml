# Graphical Block UCL exactly as Srivastava, Reverdy and Leonard give it. It is the params_file of
# either launch file. It spends a block on every patch, so keep the floor small or the patches large.
/**:
  ros__parameters:
    policy: graphical_block_ucl
    prior: flat              # Nothing is assumed of a patch that has not been read.
    exponent: 1.0            # The limits are the 1 - 1/(K t) quantiles.
    goal_choice: limit       # The goal is the highest limit, however far away.
    ties: random
    clock: goal              # Only the pulls at a goal advance the frames.
    leave_early: false       # Every goal gets its whole block.
    transit_rewards: false   # What is read on the way is not learnt from.
    noise_std: 0.0           # Of one message. The paper takes it as known; 0 estimates it.

    patch_size: 2.0
    sample_period: 2.0
    robot_radius: 0.22       # As in Nav2's costmaps.
    navigation: nav2         # The simulator does without these two.
    pose_source: tf
