@tool
extends "rig.gd"


func test_the_addons_own_scenes_have_none():
	for path in scenes_in("res://addons/ns_gameplay"):
		var scene := await open_file(path)
		for node in [scene] + scene.find_children("*"):
			if node.get_class() in Api.classes() and node.owner in [scene, null]:
				check_eq(warning_of(node), "", "%s in %s" % [node.name, path])


func test_a_characters_come_and_go_with_its_edits():
	await open_level([player()])
	var kcc: KCC = first("KCC")
	await check_warns(
		kcc, kcc, "height", 0.5, "0.50 m is less than twice the radius, so the capsule is 0.70"
	)
	await check_warns(kcc, kcc, "collision_mask", 0, "falls through")
	await check_warns(kcc, kcc.get_parent(), "scale", Vector3.ONE * 2, "(2.00, 2.00, 2.00)")
	await check_warns(kcc, kcc, "visual", kcc.get_parent(), "must be under the character")
	var step = kcc.processors.filter(func(it): return it is KCCStepUpProcessor)[0]
	await check_warns(kcc, step, "step_height", 2.0, "2.00 m lets it walk up walls")
	var crouch = with(KCCCrouchProcessor.new(), {height = 1.9})
	await check_warns(kcc, kcc, "processors", [crouch], "crouches to 1.90 m")


func test_a_vehicles_come_and_go_with_its_edits():
	var custom := {center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM}
	await open_level([tree(with(car(), custom), [NsVehicleArticulated.new()])])
	var vehicle: NsVehicle = first("NsVehicle")
	vehicle.body_dynamics.rollover_protection = false
	# Half the track over the height is 0.8 / 1.0, and would be 1 at a height of 0.8.
	var tips := "tips at 0.80 g, and the tyres hold 1.00 g. Lower the centre of mass by 0.20 m"
	await check_warns(vehicle, vehicle, "center_of_mass", Vector3.UP * 0.4, tips)
	await check_warns(vehicle, vehicle, "center_of_mass", Vector3.BACK * 2, "0.70 m outside")
	await check_warns(
		vehicle, first("CollisionShape3D"), "position", Vector3.DOWN * 0.4, "0.10 m below"
	)
	await check_warns(vehicle, vehicle, "collision_mask", 0, "no ground")
	await check_warns(vehicle, vehicle, "custom_integrator", true, "custom_integrator is on")
	await check_warns(vehicle, vehicle.engine, "idle_rpm", 4000, "idles at 3250 rpm")
	vehicle.transmission.mode = NsVehicleTransmission.MODE_AUTOMATIC_BY_SPEED
	await check_warns(vehicle, vehicle.transmission, "shift_speeds", [9.0], "gear 2 of 6")
	var part := first("NsVehicleArticulated")
	await check_warns(part, part, "lower_limit", 2.0, "cannot move")


func test_a_sensors_and_an_actors_come_and_go_with_their_edits():
	await open_level([player(), lever()])
	var sensor := first("NsInteractionViewSensor")
	var actor := first("NsInteractableActor")
	var action := first("NsInteractionAction")
	await check_warns(sensor, sensor, "collision_mask", 6, "mask (2, 3) misses every layer")
	await check_warns(sensor, sensor, "collision_mask", 0, "finds nothing")
	await check_warns(sensor, first("NsInteractionComponent"), "max_distance", 6.0, "5.00 m, short")
	await check_warns(actor, first("StaticBody3D"), "collision_layer", 0, "no collision layer")
	await check_warns(actor, actor, "synced_properties", ["open"], 'has no "open"')
	await check_warns(action, action, "trigger", NsInteractionAction.TRIGGER_HOLD, "0 s")
	var conditions: Array[NsInteractionCondition] = [NsInteractionCondition.new()]
	await check_warns(action, action, "conditions", conditions, "Condition 0 never holds")


func test_a_collider_belongs_to_the_nearest_actor_only():
	var shelf := tree(Node3D.new(), [NsInteractableActor.new(), lever()])
	var handle := tree(StaticBody3D.new(), [tree(box(), [NsInteractableActor.new()])])
	var wrapper := tree(NsInteractableActor.new(), [tree(StaticBody3D.new(), [box()])])
	var level := await open_level([shelf, handle, wrapper])
	var warnings := level.find_children("*", "NsInteractableActor").map(warning_of)
	check("No collider belongs to this actor" in warnings[0])
	check_eq(warnings.slice(1), ["", "", ""])


func test_two_actions_cannot_share_an_id():
	await open_level([lever()])
	var copy := await duplicate_in_dock(first("NsInteractionAction"))
	await check_warns(
		copy, copy, "id", first("NsInteractionAction").id, "each action needs its own"
	)


func test_a_node_with_a_games_script_still_warns_and_its_variables_count():
	var script := script_from("extends KCC\nvar health := 3\n")
	ResourceSaver.save(script, "res://hero.gd")
	var hero = tree(KCC.new(), [with(NsInteractableActor.new(), {synced_properties = ["health"]})])
	hero.set_script(load("res://hero.gd"))
	await open_level([hero])
	check_eq(warning_of(first("NsInteractableActor")), "")
	await check_warns(first("KCC"), first("KCC"), "collision_mask", 0, "falls through")


func check_warns(node: Node, edited: Object, property: String, value, text: String):
	var old = edited.get(property)
	check_eq(warning_of(node), "", "before " + property)
	await edit(edited, property, value)
	check(text in warning_of(node), '"%s" in "%s"' % [text, warning_of(node)])
	await edit(edited, property, old)
	check_eq(warning_of(node), "", "after " + property)


func scenes_in(folder: String) -> Array:
	var paths := []
	for file in ResourceLoader.list_directory(folder):
		if file.ends_with("/"):
			paths += scenes_in(folder.path_join(file))
		elif file.ends_with(".tscn"):
			paths.append(folder.path_join(file))
	return paths
