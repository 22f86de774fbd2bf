extends Node3D
## How far the heist has got. Its NsPredicted child sends these variables to every client, and puts
## them into each checkpoint.

enum Stage { BREAK_IN, KEYCARD, VAULT, LOOT, GETAWAY, ESCAPED }

var stage: int = Stage.BREAK_IN
## How near the guard is to raising the alarm, and the van to being wrecked. Both go from 0 to 1.
var suspicion := 0.0
var damage := 0.0
## The value of the loot in the van, in thousands of dollars.
var haul := 0
var seconds := 0.0


func _predicted_tick(delta: float) -> void:
	if stage != Stage.ESCAPED:
		seconds += delta
