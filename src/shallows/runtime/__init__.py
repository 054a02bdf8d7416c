"""An exported model to masks: back ends, scaling, tiling."""
