extends StaticBody3D
## A seat: its action "Sit" has "Keep Slot" on.


func _on_sit_occupied(user: KCC) -> void:
	if user:
		user.attach_to($Feet)


func _on_sit_vacated(user: KCC) -> void:
	# Either of the two may be on its way out of the game.
	if user and user.is_inside_tree() and is_inside_tree():
		user.detach(($Exit as Node3D).global_position)
