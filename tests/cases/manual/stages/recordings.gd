extends "../stage.gd"

## Two test processes may share `user://`, so each has a file of its own.
var _path := "user://match_%d.replay" % OS.get_process_id()


func place(_script: GDScript) -> Object:
	return super(test.script_from(source.replace("user://match.replay", _path)))


func make_node(title: String) -> Node:
	if title != "Level":
		return super(title)
	return load("res://cases/manual/stages/recordings_level.tscn").instantiate()


func is_called_by_test(subject: Object, method: String) -> bool:
	return subject is Area3D and super(subject, method)


func check_result(subject: Object):
	if subject is Area3D:
		test.check_eq(subject.score, 1)
		return
	subject.start_match()
	subject.level.get_node("Runner").set_input_direction(Vector3.FORWARD)
	await test.seconds(2.0)
	var finish: Vector3 = subject.level.get_node("Runner").global_position
	test.check(finish.z < -3.0)
	subject.watch_match()
	await test.seconds(2.5)
	test.check_near(subject.level.get_node("Runner").global_position, finish, 0.2)
	subject.playback.close()
	DirAccess.remove_absolute(_path)
