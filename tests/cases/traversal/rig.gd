extends GroupTest
## Animated characters, for the tests of root motion.

const THIRD_PERSON := preload("res://addons/ns_gameplay/prefabs/third_person_player.tscn")
const ROOT_TRACK := ^"Skeleton:Root"


## An animation whose root goes through `points`, half a second apart.
func clip(points: Array) -> Animation:
	var animation := Animation.new()
	animation.length = (points.size() - 1) * 0.5
	var track := animation.add_track(Animation.TYPE_POSITION_3D)
	animation.track_set_path(track, ROOT_TRACK)
	for index in points.size():
		animation.position_track_insert_key(track, index * 0.5, points[index])
	return animation


## Gives a character a skeleton and an inactive [AnimationTree] that plays `animation` once.
func animate(kcc: KCC, animation: Animation) -> AnimationTree:
	var skeleton := Skeleton3D.new()
	skeleton.name = "Skeleton"
	skeleton.add_bone("Root")
	kcc.add_child(skeleton)
	var tree := AnimationTree.new()
	tree.active = false
	tree.add_animation_library(&"", AnimationLibrary.new())
	tree.get_animation_library(&"").add_animation(&"clip", animation)
	tree.tree_root = AnimationNodeAnimation.new()
	tree.tree_root.animation = &"clip"
	tree.root_motion_track = ROOT_TRACK
	kcc.add_child(tree, true)
	kcc.root_motion_source = tree
	kcc.processors.append(KCCRootMotionProcessor.new())
	return tree


## The ready-made player, for the peer at `index`, to be moved by a script.
func scripted_player(index: int, position := Vector3.ZERO) -> NsPlayer:
	var kcc: NsPlayer = THIRD_PERSON.instantiate()
	kcc.position = position
	kcc.controller_peer = id(index)
	kcc.reads_input = false
	return kcc
