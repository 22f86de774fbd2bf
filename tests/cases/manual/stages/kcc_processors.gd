extends "../stage.gd"
## The character is faster and crouches, and the mud halves a character's speed.


func check_result(subject: Object):
	var is_mud := subject is Area3D
	var character: KCC = add_node("KCC") if is_mud else subject
	if is_mud:
		subject.add_child(Level.collider(Vector3.ONE * 30.0))
	character.set_input_direction(Vector3.FORWARD)
	await test.seconds(1.0)
	test.check_near(character.velocity.length(), 2.5 if is_mud else 7.0, 0.01)
	if not is_mud:
		Input.action_press("crouch")
		await test.seconds(0.2)
		Input.action_release("crouch")
		test.check(character.data.is_crouching)
