.include "itself.inc"
