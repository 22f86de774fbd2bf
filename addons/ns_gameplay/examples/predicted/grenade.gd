extends Node3D
## A grenade that bounces off the level, and then throws the characters round it away.

const SPARKS := preload("sparks.tscn")
const RADIUS := 0.1
const GRAVITY := Vector3(0.0, -9.8, 0.0)
const BLAST_RADIUS := 5.0

# The state, with the position. Other players are sent only that.
var velocity := Vector3.ZERO
var fuse := 2.0

@onready var _predicted: NsPredicted = $NsPredicted


func _predicted_tick(delta: float) -> void:
	velocity += GRAVITY * delta
	var target := global_position + velocity * delta
	# A spawned grenade is beside the characters in the tree. It flies through them.
	var characters := get_parent().get_children().filter(_is_character)
	var hit := _predicted.cast_sphere(global_position, target, RADIUS, 1, characters)
	if hit:
		var normal: Vector3 = hit.normal
		var fraction: float = hit.fraction
		target = global_position.lerp(target, fraction) + normal * 0.001
		velocity = velocity.bounce(normal) * 0.5
	global_position = target
	fuse -= delta
	if fuse <= 0.0:
		_explode(characters)


func _explode(characters: Array) -> void:
	for character: KCC in characters:
		var offset := character.data.target_position + Vector3.UP - global_position
		var strength := maxf(1.0 - offset.length() / BLAST_RADIUS, 0.0)
		# On the thrower's machine this pushes only the thrower, in the same tick as on the server.
		character.add_external_velocity(offset.normalized() * 12.0 * strength)
	_predicted.emit_once(&"exploded", [global_position])
	_predicted.despawn()


func _is_character(node: Node) -> bool:
	return node is KCC


func _on_predicted_event(_name: StringName, arguments: Array) -> void:
	# The grenade is hidden by now, so the sparks go beside it.
	var sparks: CPUParticles3D = SPARKS.instantiate()
	sparks.transform = Transform3D(Basis.from_scale(Vector3.ONE * 3.0), arguments[0])
	sparks.finished.connect(sparks.queue_free)
	add_sibling(sparks)
	sparks.restart()
