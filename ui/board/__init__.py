"""The canvas: tiles, wires, teammates' pointers, and the gestures that arrange them."""
