class_name MassTest
extends CharacterTest
## The base of tests in which characters meet rigid bodies and vehicles.

const MASS := 80.0
const WORLD_GRAVITY := 9.8


## A character with default settings, on the first layer.
func person(position := Vector3.ZERO) -> KCC:
	var kcc := KCC.new()
	kcc.position = position
	return add(kcc)


## A character that floats where it is put, and keeps any velocity that it is given.
func astronaut(position := Vector3.ZERO) -> KCC:
	var kcc := person(position)
	environment(kcc).gravity = 1e-6
	return kcc


## A rigid body with no damping.
func rigid(shape: Shape3D, mass: float, position: Vector3) -> RigidBody3D:
	var body := RigidBody3D.new()
	body.mass = mass
	body.position = position
	body.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	body.physics_material_override = PhysicsMaterial.new()
	body.add_child(Level.collider_of(shape))
	return add(body)


## A rigid body with no damping and no gravity, moving at `velocity`.
func missile(shape: Shape3D, mass: float, position: Vector3, velocity: Vector3) -> RigidBody3D:
	var body := rigid(shape, mass, position)
	body.gravity_scale = 0.0
	body.linear_velocity = velocity
	return body


func cuboid(size: Vector3) -> BoxShape3D:
	var shape := BoxShape3D.new()
	shape.size = size
	return shape


func ball(radius: float) -> SphereShape3D:
	var shape := SphereShape3D.new()
	shape.radius = radius
	return shape


## A 2 t pickup. Its bed is at y = 0.65, its nose at z = -2.5 and its tailgate at z = 2.4.
func van(position := Vector3.ZERO) -> NsVehicle:
	var vehicle := NsVehicle.new()
	vehicle.mass = 2000.0
	vehicle.position = position
	vehicle.center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM
	vehicle.center_of_mass = Vector3(0, 0.6, 0)
	for x in [-0.85, 0.85]:
		for z in [-1.6, 1.6]:
			var wheel := NsVehicleSuspension.new()
			wheel.position = Vector3(x, 0.33, z)
			vehicle.add_child(wheel, true)
	for part in [
		[Vector3(2, 0.3, 5), Vector3(0, 0.5, 0)], [Vector3(2, 0.7, 0.1), Vector3(0, 1, 2.45)]
	]:
		var collider := Level.collider(part[0])
		collider.position = part[1]
		vehicle.add_child(collider, true)
	return vehicle


## Whether the capsule, made thinner by `depth`, still overlaps a body other than a character.
func is_inside_something(kcc: KCC, depth := 0.05) -> bool:
	var query := PhysicsShapeQueryParameters3D.new()
	query.shape = CapsuleShape3D.new()
	query.shape.radius = kcc.radius - depth
	query.shape.height = kcc.height - 2 * depth
	query.transform = kcc.global_transform.translated_local(Vector3.UP * kcc.height / 2)
	var hits := kcc.get_world_3d().direct_space_state.intersect_shape(query)
	return hits.any(func(hit): return not hit.collider is KCC)


## Returns once the characters have moved in this tick, and before the engine moves the bodies.
func after_moves():
	await get_tree().create_timer(0.0, true, true).timeout


## Frees everything that the test has added.
func clear():
	for child in get_children():
		child.free()
