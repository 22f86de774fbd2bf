extends "test_changes.gd"
## The same changes, where the mirror reads only what is near a mover: each subject has many more
## shapes far away, and has been left alone for long enough to fall dormant.

const FAR_SHAPES := 34
const FAR_AWAY := Vector3(0, 0, 300)


func place_character(gap: float):
	# A body this large makes it pay to read on demand. One of its shapes is where the mirror finds it.
	var ballast := Level.box(Vector3.ONE * 0.1, Vector3(0, 0, 2))
	var cube: RID = ballast.get_child(0).shape.get_rid()
	for index in 600:
		PhysicsServer3D.body_add_shape(ballast.get_rid(), cube, Transform3D(Basis(), FAR_AWAY))
	add(ballast)
	await super(gap)


func settle():
	await ticks(6)


func node(kind: String, shape: Shape3D = BoxShape3D.new()) -> CollisionObject3D:
	var body := super(kind, shape)
	var cube := BoxShape3D.new()
	for index in FAR_SHAPES:
		var far := Level.collider_of(cube)
		far.position = FAR_AWAY + Vector3.RIGHT * index
		body.add_child(far, false, INTERNAL_MODE_BACK)
	return body


func _server_object(kind: String, mode: int) -> RID:
	var rid := super(kind, mode)
	for index in FAR_SHAPES:
		var pose := Transform3D(Basis(), FAR_AWAY + Vector3.RIGHT * index)
		PhysicsServer3D.call(kind + "_add_shape", rid, rids[-1], pose)
	return rid
