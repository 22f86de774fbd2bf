extends NsTest
## The scripts and the conversions of `docs/migrating.md`, beside the nodes that they replace.

const Garage := preload("../vehicle/garage.gd")
const OLD_PLAYER := """extends CharacterBody3D
func _physics_process(delta):
	if not is_on_floor(): velocity += get_gravity() * delta
	if Input.is_action_just_pressed("ui_accept") and is_on_floor(): velocity.y = 4.5
	velocity.z = Input.get_axis("ui_up", "ui_down") * 5.0
	move_and_slide()
"""


func test_the_character_walks_and_jumps_as_the_old_one_did():
	add(Level.ground())
	var old: CharacterBody3D = script_from(OLD_PLAYER).new()
	old.add_child(Level.collider(Vector3.ONE))
	old.position = Vector3(5.0, 0.5, 0.0)
	add(old)
	var kcc: KCC = add(script_on_page("KCC").new())
	var entered := record(add(Level.area(Vector3.ONE, Vector3(0.0, 1.0, -3.0))).body_entered)
	Input.action_press("ui_up")
	await seconds(1.0)
	check_near(kcc.velocity, old.velocity, 0.01)
	check([kcc] in entered)
	await frames(1)
	Input.action_press("ui_accept")
	await seconds(0.47)
	# The old script's steps overshoot the true arc by half a tick of the jump's speed.
	check_near(kcc.position.y, old.position.y - 0.5 - 4.5 / 120.0, 0.01)


func test_the_old_car_drives_towards_z_and_steers_the_other_way():
	add(Level.ground())
	var old := old_car(30.0)
	old.position.x = 30.0
	old.engine_force = 800.0
	old.steering = 0.2
	var car: NsVehicle = add(Garage.on_wheels(script_on_page("NsVehicle").new()))
	Input.action_press("ui_up")
	Input.action_press("ui_right", 0.7)
	await seconds(2.0)
	check(old.linear_velocity.z > 1.0 and old.angular_velocity.y > 0.1, "to its left")
	check(car.linear_velocity.z < -1.0 and car.angular_velocity.y < -0.1, "to its right")


func test_the_old_springs_sag_as_the_page_says():
	add(Level.ground())
	var old := old_car(30.0)
	await seconds(4.0)
	var wheel: VehicleWheel3D = old.get_child(1)
	var length := old.position.y + Garage.CORNERS[0].y - wheel.wheel_radius
	var reach := wheel.wheel_rest_length + wheel.wheel_radius
	var stiffness := 30.0 * reach / (reach + wheel.wheel_radius)
	check_near(wheel.wheel_rest_length - length, 9.8 / (4 * stiffness), 0.002)


func old_car(stiffness: float) -> VehicleBody3D:
	var body := VehicleBody3D.new()
	body.mass = 1200.0
	body.position.y = 1.0
	body.add_child(Level.collider(Vector3(1.7, 0.6, 4.0)))
	for place in Garage.CORNERS:
		var wheel := VehicleWheel3D.new()
		wheel.position = place
		wheel.wheel_radius = 0.4
		wheel.wheel_rest_length = 0.3
		wheel.suspension_stiffness = stiffness
		wheel.damping_compression = 3.0
		wheel.damping_relaxation = 3.0
		wheel.use_as_traction = true
		wheel.use_as_steering = place.z > 0.0
		body.add_child(wheel)
	return add(body)


func script_on_page(base: String) -> GDScript:
	var path := ProjectSettings.globalize_path("res://").path_join("../docs/migrating.md")
	var start := "extends " + base
	var rest := FileAccess.get_file_as_string(path).get_slice("```gdscript\n" + start, 1)
	return script_from(start + rest.get_slice("```", 0))
