"""From the layers of a network to tasks on crossbars."""
