extends StaticBody3D
## An action with a cooldown. It is all effect, so it uses `performed`, which every peer gets.


func _on_ring_performed(_user: Node) -> void:
	var swing := create_tween().set_trans(Tween.TRANS_SINE).set_process_mode(
		Tween.TWEEN_PROCESS_PHYSICS
	)
	for angle: float in [0.7, -0.55, 0.4, -0.2, 0.0]:
		swing.tween_property($Yoke, "rotation:x", angle, 0.3)
