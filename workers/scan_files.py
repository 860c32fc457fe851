"""What a scan's process leaves in its folder: the cause of a refusal, or the others."""

CAUSE = "cause.txt"
RESULT = "result.json"
DRAWING = "drawing.json"
PIECES = "pieces"  # only when it has split the scan
