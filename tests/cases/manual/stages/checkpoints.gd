extends "../stage.gd"

## Two test processes may share `user://`, so each has a file of its own.
var _path := "user://quick_%d.save" % OS.get_process_id()


func check_result(level: Object):
	var character: KCC = level.get_node("KCC")
	var saved := character.position
	character.teleport(Vector3(30, 0, 0))
	await test.ticks(2)
	level.quick_load()
	await test.ticks(2)
	test.check_near(character.position, saved, 0.01)
	DirAccess.remove_absolute(_path)


func make_base(kind: String) -> Node:
	var level := super(kind)
	level.add_child(KCC.new(), true)
	return level


func place(_script: GDScript) -> Object:
	return super(test.script_from(source.replace("user://quick.save", _path)))
