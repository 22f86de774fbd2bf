@tool
extends "rig.gd"
## Every class through saving, reloading, duplicating and inheriting, with each setting changed.


func test_every_node_keeps_its_settings_in_a_save_a_copy_and_an_inherited_scene():
	var level := await open_level(Api.savable("Node").map(ClassDB.instantiate))
	var wanted := {}
	for node in level.get_children():
		wanted[String(node.name)] = change_all(node)
	var path := level.scene_file_path
	check_all(saved(), wanted, "saved")
	for title in wanted:
		check_values(await duplicate_in_dock(level.get_node(title)), wanted[title], "copied")

	var heir := await open_file(path, true)
	check_all(heir, wanted, "inherited")
	for node in heir.get_children():
		wanted[String(node.name)] = change_all(node)
	heir.scene_file_path = new_path()
	check_all(saved(), wanted, "overridden")


func test_every_resource_keeps_its_settings_in_a_file_and_a_copy():
	for kind in Api.savable("Resource"):
		var resource: Resource = ClassDB.instantiate(kind)
		var values := change_all(resource)
		var path := "res://%s.tres" % kind
		check_eq(ResourceSaver.save(resource, path), OK)
		check_values(
			ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE), values, "saved"
		)
		check_values(resource.duplicate(), values, "copied")


func test_edits_of_default_processors_modules_and_tyres_are_saved():
	await open_level([KCC.new(), car()])
	first("KCC").processors[0].speed = 7.0
	first("NsVehicle").engine.max_rpm = 9000.0
	first("NsVehicleSuspension").tire.friction = 1.5
	var copy := saved()
	check_eq(copy.get_child(0).processors[0].speed, 7.0)
	check_eq(copy.get_child(1).engine.max_rpm, 9000.0)
	check_eq(copy.get_child(1).get_child(1).tire.friction, 1.5)


func test_nothing_moves_and_nothing_is_added():
	var vehicle := tree(car(), [NsVehicleAI.new(), NsVehicleInterior.new(), NsVehicleWheel.new()])
	vehicle.get_child(1).add_child(MeshInstance3D.new(), true)
	var kcc := tree(player(), [NsInteractionAreaSensor.new(), NsNetworkBody.new()])
	with(kcc, {head = kcc.get_child(0), position = Vector3.UP * 5})
	var level := await open_level(
		[vehicle, kcc, lever()] + Api.savable("Node").map(ClassDB.instantiate)
	)
	var nodes := level.find_children("*", "", true, false)
	saved()
	var text := FileAccess.get_file_as_string(level.scene_file_path)
	first("KCC").set_input_direction(Vector3.FORWARD)
	with(first("NsVehicle"), {throttle = 1.0, steer = 1.0})
	await seconds(1.0)
	saved()
	check_eq(FileAccess.get_file_as_string(level.scene_file_path), text)
	check_eq(level.find_children("*", "", true, false), nodes)
	check(nodes.all(func(node): return node.owner == level))
	for node in get_tree().root.get_children(true):
		check(node.get_class() not in Api.INTERNAL, node.get_class())


## Gives each plain setting another value, and returns them all.
func change_all(object: Object) -> Dictionary:
	var values := {}
	for row in Api.settings(object.get_class()):
		var value = another(row, object.get(row.name))
		if value != null:
			object.set(row.name, value)
			values[row.name] = value
	return values


func another(row: Dictionary, old):
	var value = null
	if row.name == "velocity":
		# It is state, which a change of `active` rightly wipes.
		return null
	if row.name == "up_direction":
		value = Vector3(old.y, old.z, old.x)
	elif row.hint == PROPERTY_HINT_ENUM and ":" not in row.hint_string:
		value = (old + 1) % row.hint_string.get_slice_count(",")
	elif row.hint == PROPERTY_HINT_RANGE and row.type != TYPE_VECTOR3:
		var ends = Array(row.hint_string.split(",")).slice(0, 2).map(func(end): return float(end))
		if "radians" in row.hint_string:
			ends = ends.map(deg_to_rad)
		value = type_convert(
			lerpf(old, ends[1] if old < ends[1] * 0.5 else ends[0], 0.75), row.type
		)
	elif row.type == TYPE_BOOL:
		value = not old
	elif row.type in [TYPE_INT, TYPE_FLOAT]:
		value = 3 if old == 2 else 2
	elif row.type in [TYPE_STRING, TYPE_STRING_NAME]:
		value = String(old) + "x"
	elif row.type == TYPE_VECTOR3:
		value = old / 2.0 + Vector3.RIGHT / 4.0
	elif row.type in [TYPE_PACKED_STRING_ARRAY, TYPE_PACKED_FLOAT32_ARRAY]:
		value = old.duplicate()
		value.append("name" if old is PackedStringArray else 0.5)
	return value


func check_all(scene: Node, wanted: Dictionary, stage: String):
	for title in wanted:
		check_values(scene.get_node(title), wanted[title], stage)


func check_values(object: Object, values: Dictionary, stage: String):
	for key in values:
		var title := "%s %s.%s" % [stage, object.get_class(), key]
		if values[key] is float:
			check(is_equal_approx(object.get(key), values[key]), title)
		else:
			check_eq(object.get(key), values[key], title)
