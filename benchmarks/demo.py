"""The demo over DDS, seed after seed: how far from the peak does the robot end? Needs ROS 2.

    python benchmarks/demo.py [FIRST_SEED END]
"""

import re
import subprocess
import sys

for seed in range(*map(int, sys.argv[1:] or [20])):
    output = subprocess.check_output([sys.executable, '-m', 'forage_bandit', 'sim', '--speed',
                                      '50', '--seed', str(seed)],
                                     stderr=subprocess.DEVNULL, text=True)
    print(f'seed {seed}:', *re.findall('(?:robot|regret): .*', output), flush=True)
