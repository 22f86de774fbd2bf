extends "usable_object.gd"
## The character reaches two metres, and not through glass.


func check_result(subject: Object):
	subject.component.position.y = 1.0
	var near := await add_object(Vector3(0, 1, -2.3))
	var far := await add_object(Vector3(0, 1, 2.7))
	test.check(subject.component.interact(near).succeeded)
	test.check_eq(subject.component.interact(far).message, "Too far away")
	var glass := Level.box(Vector3(4, 6, 0.1), Vector3(0, 0, -1))
	glass.collision_layer = subject.GLASS_LAYER
	add_child(glass)
	await test.ticks(2)
	test.check_eq(subject.component.interact(near).message, "Out of sight")
