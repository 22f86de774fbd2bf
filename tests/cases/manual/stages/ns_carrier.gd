extends "../stage.gd"
## Puts a crate in front of the player.


func argument_for(_argument: Dictionary) -> Variant:
	var crate: Node3D = add_node("Crate")
	var player: Node3D = find_child("Player", true, false)
	crate.global_position = player.to_global(Vector3(0.0, 0.5, -1.2))
	return crate


func check_result(subject: Object):
	test.check(subject.carrier.carried, "the player carries the crate")
