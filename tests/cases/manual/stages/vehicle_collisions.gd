extends "../stage.gd"


func make_node(title: String) -> Node:
	return CPUParticles3D.new() if title == "Sparks" else super(title)


func is_called_by_test(_subject: Object, _method: String) -> bool:
	return false


func check_result(car: Object):
	add_child(Level.box(Vector3(20, 4, 1), Vector3(0, 2, -6)))
	car.teleport(car.global_transform, Vector3.FORWARD * 10.0)
	await test.seconds(1.5)
	test.check_near(car.health, 100.0 - 4.0 * 10.0, 10.0)
