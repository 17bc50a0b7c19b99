"""What the policies share, and the goal choice that adapts Graphical Block UCL to floors."""
