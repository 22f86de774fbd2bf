@tool
extends "rig.gd"


func test_two_new_nodes_share_nothing():
	for kind in Api.savable("Node"):
		check_apart(add(ClassDB.instantiate(kind)), add(ClassDB.instantiate(kind)))


func test_a_duplicate_shares_nothing_with_its_original():
	var level := await open_level(Api.savable("Node").map(ClassDB.instantiate))
	for node in level.get_children():
		check_apart(node, await duplicate_in_dock(node))


func test_a_duplicated_vehicles_wheels_share_only_with_each_other():
	var vehicle := car()
	vehicle.get_child(2).tire = vehicle.get_child(1).tire
	vehicle.engine.torque_curve = with(Curve.new(), {max_domain = 7000.0})
	ResourceSaver.save(NsVehicleBrakes.new(), "res://brakes.tres")
	vehicle.brakes = load("res://brakes.tres")
	await open_level([vehicle])
	vehicle = first("NsVehicle")
	var copy := await duplicate_in_dock(vehicle)
	check(copy.get_child(1).tire != vehicle.get_child(1).tire)
	check_eq(copy.get_child(1).tire, copy.get_child(2).tire)
	check(copy.engine.torque_curve != vehicle.engine.torque_curve)
	check_eq(copy.brakes, vehicle.brakes, "a saved module is shared on purpose")


func test_instances_of_a_scene_share_nothing():
	for node in [KCC.new(), car()]:
		var scene: PackedScene = load((await open(node)).scene_file_path)
		var level := await open_level([])
		for index in 2:
			level.add_child(scene.instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE), true)
			level.get_child(index).owner = level
		check_apart(level.get_child(0), level.get_child(1))
		check_apart(level.get_child(1), await duplicate_in_dock(level.get_child(1)))


func test_reverted_processors_are_not_the_classs_default():
	await open_level([KCC.new()])
	var kcc: KCC = first("KCC")
	var default = ClassDB.class_get_property_default_value("KCC", "processors")
	await edit(kcc, "processors", default)
	kcc.processors[0].speed = 7.0
	check_eq(default[0].speed, 5.0)
	check_eq(saved().get_child(0).processors[0].speed, 7.0)
	await edit(kcc, "processors", default)
	check_eq(kcc.processors[0].speed, 5.0)


func check_apart(one: Node, other: Node):
	check(one != other and one.get_class() == other.get_class(), one.get_class())
	for row in Api.settings(one.get_class()):
		var title := "%s.%s" % [one.get_class(), row.name]
		var value = one.get(row.name)
		if value is Resource or value is Array:
			check(not is_same(value, other.get(row.name)), title)
		if value is Array:
			check(not value.any(func(item): return item in other.get(row.name)), title)
