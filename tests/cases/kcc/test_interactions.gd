extends CharacterTest

const COUNTER := """var enters := 0
var exits := 0
var stays := 0
var providers := []
func _on_enter(_k, _d): enters += 1
func _on_exit(_k, _d): exits += 1
func _on_stay(kcc, _d):
	stays += 1
	providers.append(kcc.get_current_provider())
"""
const GATE := """var may_start := false
var may_stop := false
func _can_start_interaction(_k, _d): return may_start
func _can_stop_interaction(_k, _d): return may_stop
"""

var counter := processor(COUNTER)


func counts() -> Array:
	return [counter.enters, counter.exits]


func test_a_trigger_starts_and_stops_an_interaction():
	add(Level.ground())
	var provider := zone(Vector3.ONE * 2, Vector3(0, 1, -4), [counter])
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.FORWARD)
	var events := [record(kcc.interaction_started), record(kcc.interaction_stopped)]
	await seconds(0.8)
	check_eq(
		[counts(), kcc.get_interactions(), counter.providers[0]], [[1, 0], [provider], provider]
	)
	await seconds(0.7)
	check_eq([counts(), kcc.get_interactions(), events], [[1, 1], [], [[[provider]], [[provider]]]])
	check_near(counter.stays, (2 + 2 * RADIUS) / 5.0 * 60, 1)


func test_a_floor_and_a_wall_interact_for_as_long_as_they_are_touched():
	var floor_provider := provide(add(Level.ground()), [])
	var wall_provider := provide(add(Level.box(Vector3(9, 9, 1), Vector3(0, 0, -2))), [counter])
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.FORWARD)
	await seconds(0.5)
	kcc.set_input_direction(Vector3.ZERO)
	await seconds(0.5)
	check_eq([counts(), kcc.get_interactions()], [[1, 0], [floor_provider, wall_provider]])
	kcc.jump()
	kcc.set_input_direction(Vector3.BACK)
	await ticks(5)
	check_eq([counts(), kcc.get_interactions()], [[1, 1], []])


func test_a_provider_works_under_csg_and_follows_a_reparenting():
	var csg := CSGBox3D.new()
	csg.use_collision = true
	csg.position.y = -0.5
	var provider := provide(add(csg), [counter])
	await frames(2)
	spawn()
	await ticks(2)
	check_eq(counts(), [1, 0])
	provider.reparent(self)
	await ticks(1)
	check_eq(counts(), [1, 1])


func test_a_zone_outside_the_mask_does_nothing():
	var provider := zone(Vector3.ONE * 9, Vector3.ZERO, [counter])
	provider.get_parent().collision_layer = 2
	var kcc := spawn()
	await ticks(2)
	check_eq(counts(), [0, 0])
	kcc.collision_mask = 2
	await ticks(1)
	check_eq(counts(), [1, 0])


func test_a_modifier_acts_from_the_next_move_until_it_is_removed():
	var kcc := spawn()
	var stopped := record(kcc.interaction_stopped)
	check_eq(
		[kcc.add_modifier(counter), kcc.add_modifier(counter), kcc.has_modifier(counter), counts()],
		[true, false, true, [0, 0]]
	)
	await ticks(3)
	check_eq([counts(), counter.providers], [[1, 0], [null, null, null]])
	check_eq(
		[kcc.remove_modifier(counter), kcc.remove_modifier(counter), kcc.has_modifier(counter)],
		[true, false, false]
	)
	await ticks(1)
	check_eq([counts(), counter.stays, stopped], [[1, 1], 3, [[counter]]])


func test_start_and_stop_wait_for_the_provider_by_either_route():
	add(Level.ground())
	for is_modifier in [false, true]:
		counter = processor(COUNTER)
		var provider := zone(
			Vector3.ONE, Vector3.RIGHT * (30 if is_modifier else 0), [counter], GATE
		)
		var kcc := spawn(Vector3.LEFT * (9 if is_modifier else 0))
		if is_modifier:
			kcc.add_modifier(provider)
		await ticks(3)
		check_eq([counts(), kcc.get_interactions()], [[0, 0], []])
		provider.may_start = true
		await ticks(1)
		kcc.remove_modifier(provider)
		kcc.teleport(Vector3.LEFT * 20)
		await ticks(3)
		check_eq([counts(), kcc.get_interactions()], [[1, 0], [provider]])
		provider.may_stop = true
		await ticks(1)
		check_eq(counts(), [1, 1])


func test_a_processor_that_arrives_by_several_routes_runs_once():
	var kcc := spawn()
	kcc.processors.append(counter)
	kcc.add_modifier(counter)
	zone(Vector3.ONE * 9, Vector3.ZERO, [counter, counter])
	await ticks(2)
	kcc.remove_modifier(counter)
	kcc.processors.erase(counter)
	await ticks(2)
	check_eq([counts(), counter.stays], [[1, 0], 4])


func test_a_providers_list_can_change_while_it_acts():
	var provider := zone(Vector3.ONE * 9, Vector3.ZERO, [])
	spawn()
	await ticks(2)
	provider.processors.append(counter)
	await ticks(1)
	provider.processors = []
	await ticks(1)
	check_eq([counts(), counter.stays], [[1, 1], 1])


func test_freeing_a_provider_or_switching_off_ends_a_held_interaction():
	var provider := zone(Vector3.ONE * 9, Vector3.ZERO, [counter], GATE)
	provider.may_start = true
	var kcc := spawn()
	await ticks(1)
	kcc.active = false
	await ticks(1)
	check_eq(counts(), [1, 1])
	kcc.active = true
	await ticks(1)
	var stopped := record(kcc.interaction_stopped)
	provider.free()
	await ticks(1)
	check_eq([counts(), stopped], [[2, 2], [[null]]])


func test_interactions_and_processors_are_found_by_script_class_and_group():
	var place := zone(Vector3.ONE * 9, Vector3.ZERO, [Mud.new()], "var location := 'Swamp'")
	place.add_to_group(&"places")
	var boost := KCCSpeedProcessor.new()
	boost.groups = ["buffs"]
	var kcc := spawn()
	kcc.add_modifier(boost)
	await ticks(1)
	for type in [place.get_script(), &"places", KCCProcessorProvider, "Node3D"]:
		check_eq(kcc.get_interactions(type).map(func(it): return it.location), ["Swamp"])
	for type in [KCCSpeedProcessor, "KCCSpeedProcessor", &"buffs"]:
		check_eq([kcc.get_processors(type), kcc.get_interactions(type)], [[boost], [boost]])
	check_eq(
		[kcc.get_processor(Mud), kcc.get_processor("Mud"), kcc.get_processor("Ice")],
		[place.processors[0], place.processors[0], null]
	)
	check_eq(kcc.get_processors().size(), 8)
	expect_error("a kind cannot be a value of type int")
	check_eq(kcc.get_processors(3), [])


func test_a_speed_processor_can_keep_sprint_out():
	add(Level.ground())
	var kcc := spawn()
	var boost := KCCSpeedProcessor.new()
	boost.speed_multiplier = 2.0
	kcc.add_modifier(boost)
	kcc.set_input(&"sprint", true)
	await ticks(1)
	check_near(kcc.data.kinematic_speed, 16.0, 0.001)
	boost.suppress_others = true
	await ticks(1)
	check_eq(kcc.data.kinematic_speed, 10.0)


func test_a_jump_pad_throws_along_its_provider():
	for is_additive in [false, true]:
		var launch := KCCLaunchProcessor.new()
		launch.additive = is_additive
		var pad := zone(Vector3.ONE, Vector3.ZERO, [launch])
		pad.rotation.z = -PI / 2
		var kcc := spawn()
		kcc.data.dynamic_velocity = Vector3.RIGHT * 3
		await ticks(2)
		check_near(kcc.velocity.x, 13.0 if is_additive else 10.0, 0.001)
		pad.free()


func test_a_gravity_zone_can_leave_the_character_upright():
	var gravity := KCCGravityProcessor.new()
	gravity.align_up = false
	gravity.strength = 2.0
	gravity.mode = KCCGravityProcessor.MODE_POINT
	gravity.center = Vector3(3, 0, 0)
	zone(Vector3.ONE * 9, Vector3(1, 0, 0), [gravity])
	var kcc := spawn()
	await seconds(1.0)
	check_near(kcc.velocity, Vector3.RIGHT * 2, 0.001)
	check_eq(kcc.up_direction, Vector3.UP)


func test_a_character_that_loses_its_crouch_processor_stands_when_it_can():
	add(Level.ground())
	var kcc := spawn()
	var crouch := KCCCrouchProcessor.new()
	crouch.height = 0.9
	kcc.add_modifier(crouch)
	kcc.set_input(&"crouch", true)
	await ticks(1)
	var roof := add(Level.box(Vector3.ONE, Vector3.UP * 1.5))
	kcc.remove_modifier(crouch)
	await ticks(3)
	check_near(kcc.data.height, 0.9, 1e-6)
	check(not kcc.try_set_height(1.1) and kcc.try_set_height(0.9))
	kcc.add_modifier(crouch)
	await ticks(1)
	kcc.remove_modifier(crouch)
	await ticks(2)
	roof.free()
	await ticks(1)
	check_near(kcc.data.height, 1.8, 1e-6)


func test_a_character_that_is_freed_leaves_its_zones():
	zone(Vector3.ONE * 9, Vector3.ZERO, [counter])
	var kcc := spawn()
	var stopped := record(kcc.interaction_stopped)
	await ticks(1)
	kcc.free()
	check_eq([counts(), stopped.size()], [[1, 1], 1])


func test_a_zone_on_no_layer_is_reported():
	var area: Area3D = add(Level.area(Vector3.ONE))
	area.collision_layer = 0
	expect_error("is on no collision layer")
	provide(area, [])
