extends NetworkTest
## The server loads a saved state into a client's character.

const SAVED_LOOK := Vector2(0.3, 1.0)


func _check_look(copies: Array):
	for kcc in copies:
		check_near(kcc.get_look_rotation(), SAVED_LOOK, 0.005)
		check_near(kcc.rotation.y, SAVED_LOOK.y, 0.005)


func test_the_look_and_the_facing_reach_the_client_and_no_signal_fires():
	await serve()
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", player.bind(1))
	await settle()
	copies[1].set_look_rotation(SAVED_LOOK)
	await settle()
	var saved: PackedByteArray = copies[0].save_state()
	var jumps := record(copies[2].jumped)
	for attempt in 2:
		copies[1].set_look_rotation(Vector2(0, -2))
		copies[1].jump()
		await settle()
		copies[0].load_state(saved)
		await settle()
		_check_look(copies)
	check_eq(jumps.size(), 2)
	copies[1].set_look_rotation(Vector2(0, 2))
	await settle()
	check_near(copies[0].get_look_rotation().y, 2.0, 0.005, "the player can turn again")
