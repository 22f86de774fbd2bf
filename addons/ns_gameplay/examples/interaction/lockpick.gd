extends StaticBody3D
## A minigame. The player's script passes each pin that it tries to [code]send_data()[/code].

@export var pins: Array[int] = [2, 1, 3]

var is_open := false:
	set(value):
		is_open = value
		var time := 0.0 if ($Use as NsInteractableActor).is_restoring() else 0.4
		create_tween().tween_property($Lid, "rotation:x", -1.2 if is_open else 0.0, time)


func _on_pick_data_received(run: NsInteractionRun, pin: Variant) -> void:
	var solved := roundi(run.progress * pins.size())
	if not is_same(pin, pins[solved]):
		run.fail("The pick slipped")
	elif solved + 1 < pins.size():
		run.progress = (solved + 1.0) / pins.size()
	else:
		run.complete()


func _on_pick_interacted(_user: Node) -> void:
	is_open = true
