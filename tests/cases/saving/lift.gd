extends AnimatableBody3D
## A platform that rises and falls for ever.

var time := 0.0


func _predicted_tick(delta: float):
	time += delta
	position.y = 1.0 - cos(time)
