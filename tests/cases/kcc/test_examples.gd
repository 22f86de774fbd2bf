extends CharacterTest

const DamageArea := preload("res://addons/ns_gameplay/examples/kcc/damage_area.gd")
const DamageBoost := preload("res://addons/ns_gameplay/examples/kcc/damage_boost.gd")


func test_the_jetpack_climbs_until_its_fuel_is_gone_and_refills_on_the_ground():
	add(Level.ground())
	var kcc := spawn()
	var pack := Jetpack.new()
	kcc.add_modifier(pack)
	kcc.set_input(&"thrust", true)
	await seconds(1.5)
	check_near(kcc.velocity.y, (pack.acceleration - GRAVITY) * 1.5, 0.01)
	check_near(kcc.data.get_state(&"fuel", pack), 0.0, 1e-4)
	kcc.set_input(&"thrust", false)
	await seconds(4.0)
	check_eq(kcc.data.get_state(&"fuel", pack), pack.capacity)


func test_the_dash_covers_its_distance_once_in_each_cooldown():
	var scenario := func():
		var kcc := spawn()
		kcc.add_modifier(Dash.new())
		kcc.set_input(&"dash", true)
		await seconds(0.9)
		check_near(kcc.position, Vector3.FORWARD * 4, 0.01, case)
		await seconds(0.9)
		check_near(kcc.position, Vector3.FORWARD * 8, 0.01, case)
	await in_each_case([floor_block()], scenario)


func test_the_damage_area_hurts_by_the_second_and_not_in_a_replay():
	add(Level.ground())
	zone(Vector3.ONE, Vector3.ZERO, [DamageArea.new()])
	var kcc := spawn(
		Vector3.ZERO,
		(
			script_from(
				"extends KCC\nvar health := 100.0\nfunc take_damage(amount): health -= amount"
			)
			. new()
		)
	)
	var state := kcc.save_state()
	await seconds(1.0)
	kcc.load_state(state)
	for tick in 60:
		kcc.step(1.0 / 60)
	check_near(kcc.health, 90.0, 0.001)


func test_the_greatest_damage_boost_counts():
	var kcc := spawn()
	check_eq(DamageBoost.of(kcc), 1.0)
	var great := DamageBoost.new()
	great.multiplier = 4.0
	zone(Vector3.ONE * 9, Vector3.ZERO, [great])
	kcc.add_modifier(DamageBoost.new())
	await ticks(1)
	check_eq(DamageBoost.of(kcc), 4.0)
	kcc.teleport(Vector3.RIGHT * 50)
	await ticks(1)
	check_eq(DamageBoost.of(kcc), 2.0)
