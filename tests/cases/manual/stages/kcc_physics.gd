extends "../stage.gd"
## A crate hurts the character, and a planet turns a character upright.


func is_called_by_test(_subject: Object, _method: String) -> bool:
	return false


func check_result(subject: Object):
	if subject is KCC:
		var crate := Level.crate(200.0, Vector3(0, 1, -2))
		crate.linear_velocity = Vector3.BACK * 10.0
		add_child(crate)
		await test.seconds(0.5)
		test.check(subject.health < 85.0)
	else:
		subject.position = Vector3(4, 20, -5)
		subject.add_child(Level.collider(Vector3.ONE * 30.0))
		var character: KCC = add_node("KCC")
		character.teleport(Vector3(4, 20, 5))
		await test.seconds(1.0)
		test.check_near(character.up_direction, Vector3.BACK, 0.2)
