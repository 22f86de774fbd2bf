class_name CharacterTest
extends NsTest
## The base of tests that need a [KCC].

const RADIUS := 0.35
const GRAVITY := 20.0

## The tick rate and the kind of level that [method in_each_case] is running, for failure messages.
var case := ""


## Adds a character with a gravity of 20. It is on no layer, so that several can share a spot.
func spawn(position := Vector3.ZERO, kcc := KCC.new()) -> KCC:
	kcc.position = position
	kcc.collision_layer = 0
	environment(kcc).gravity = GRAVITY
	return add(kcc)


## Adds a character that walks in `direction`, and is at `speed` from its first move on.
func walker(position: Vector3, speed: float, direction: Vector3) -> KCC:
	var kcc := spawn(position)
	environment(kcc).speed = speed
	environment(kcc).acceleration_time = 0.0
	kcc.set_input_direction(direction)
	return kcc


func environment(kcc: KCC) -> KCCEnvironmentProcessor:
	return kcc.get_processor(KCCEnvironmentProcessor)


## The unit direction that is `degrees` to the right of -Z.
func heading(degrees: float) -> Vector3:
	return Vector3.FORWARD.rotated(Vector3.UP, -deg_to_rad(degrees))


## The character's horizontal speed.
func level_speed(kcc: KCC) -> float:
	return kcc.velocity.slide(Vector3.UP).length()


## A scripted processor. `source` is its script without the `extends` line.
func processor(source: String, priority := 0.0) -> KCCProcessor:
	var scripted: KCCProcessor = script_from("extends KCCProcessor\n" + source).new()
	scripted.priority = priority
	return scripted


## Puts a provider under `body`, and returns it.
func provide(body: Node, processors: Array, source := "") -> KCCProcessorProvider:
	var provider: KCCProcessorProvider = (
		script_from("extends KCCProcessorProvider\n" + source).new()
	)
	provider.processors = processors
	body.add_child(provider, true)
	return provider


## Adds a box-shaped area that gives `processors` to the characters in it, and returns its provider.
func zone(
	size: Vector3, position: Vector3, processors: Array, source := ""
) -> KCCProcessorProvider:
	return provide(add(Level.area(size, position)), processors, source)


## An upright box between two corners, for [method in_each_case].
func block(from: Vector3, to: Vector3, placed := Transform3D.IDENTITY) -> Dictionary:
	return {size = (to - from).abs(), pose = placed * Transform3D(Basis(), (from + to) / 2.0)}


func floor_block(size := 400.0) -> Dictionary:
	return block(Vector3(-size / 2.0, -1, -size / 2.0), Vector3(size / 2.0, 0, size / 2.0))


## Runs `scenario` at each tick rate, with `blocks` as bodies of their own and as one mesh.
func in_each_case(blocks: Array, scenario: Callable):
	for rate in [30, 60, 120]:
		for is_mesh in [false, true] if blocks else [false]:
			case = "%d Hz, %s" % [rate, "mesh" if is_mesh else "boxes"]
			await set_tick_rate(rate)
			_build(blocks, is_mesh)
			await scenario.call()
			for child in get_children():
				child.free()


## Calls `each` after every tick for `duration` seconds, and checks that the `characters` stay out
## of every solid: `can_fit_at` allows 1.1 mm.
func watch(duration: float, characters: Array, each := func(): pass):
	var are_clear := true
	for tick in roundi(duration * Engine.physics_ticks_per_second):
		await ticks(1)
		for kcc in characters:
			are_clear = are_clear and kcc.can_fit_at(kcc.global_position)
		each.call()
	check(are_clear, case + ": inside a solid")


func _build(blocks: Array, is_mesh: bool):
	var corners := PackedVector3Array()
	for part in blocks:
		if is_mesh:
			var cube := BoxMesh.new().get_faces()
			corners.append_array(part.pose * Transform3D().scaled(part.size) * cube)
		else:
			var body := Level.box(part.size)
			body.transform = part.pose
			add(body)
	if is_mesh:
		add(Level.faces(corners))
