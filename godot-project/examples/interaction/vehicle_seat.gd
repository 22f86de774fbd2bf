extends NsVehicle
## A car with a seat: its action "Drive" has "Keep Slot" on. To get out, call its release().


func _on_drive_occupied(user: KCC) -> void:
	user.attach_to($Seat)
	controller_peer = user.controller_peer
	if controller_peer == CONTROLLER_AUTHORITY:
		controller_peer = user.get_multiplayer_authority()


func _on_drive_vacated(user: KCC) -> void:
	controller_peer = CONTROLLER_NONE
	# Either of the two may be on its way out of the game.
	if user and user.is_inside_tree() and is_inside_tree():
		user.detach(($Exit as Node3D).global_position)
