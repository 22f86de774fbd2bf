extends "../stage.gd"
## The character jumps off a wall.


func check_result(subject: Object):
	var character: KCC = subject
	add_child(Level.box(Vector3(4, 20, 1), Vector3(0, 10, -1)))
	character.teleport(Vector3.UP * 10.0)
	character.set_input_direction(Vector3.FORWARD)
	await test.seconds(0.5)
	await test.frames(1)
	Input.action_press("jump")
	await test.ticks(3)
	Input.action_release("jump")
	test.check(character.velocity.y > 4.0 and character.velocity.z > 3.0, str(character.velocity))
