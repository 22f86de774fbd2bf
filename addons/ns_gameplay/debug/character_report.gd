extends RefCounted
## A character's ground, contacts and stages, for the overlay.

const Marks := preload("marks.gd")
const Markup := preload("markup.gd")

const KINDS: Dictionary[int, String] = {
	KCCHit.KIND_GROUND: "ground",
	KCCHit.KIND_SLOPE: "steep slope",
	KCCHit.KIND_WALL: "wall",
	KCCHit.KIND_CEILING: "ceiling",
	KCCHit.KIND_TRIGGER: "area",
}
const FLAGS: Array[String] = ["is_on_ledge", "is_crouching", "is_crushed", "has_stepped_up"]
## A normal's arrow, in metres.
const NORMAL_LENGTH := 0.5
## A velocity's arrow ends where the character would be after this many seconds.
const LOOK_AHEAD := 0.25
const MAX_STAGES := 24


static func text(kcc: KCC) -> String:
	var data := kcc.data
	var ground := Markup.tint("in the air for %.1f s" % data.air_time, Markup.BAD)
	if kcc.get_seat():
		ground = "seated on " + Markup.name_of(kcc.get_seat())
	elif data.is_grounded:
		var angle := rad_to_deg(data.ground_angle)
		ground = Markup.tint(
			"%s, %.0f°" % [Markup.name_of(data.ground_collider), angle], Markup.GOOD
		)
	for flag: String in FLAGS:
		if data.get(flag):
			ground += ", " + flag.substr(flag.find("_") + 1).replace("_", " ")
	var contacts := PackedStringArray()
	for hit: KCCHit in data.get_hits():
		var contact := "%s (%s)" % [Markup.name_of(hit.collider), KINDS[hit.kind]]
		if contact not in contacts:
			contacts.append(contact)
	var parts := [data.kinematic_velocity, data.dynamic_velocity, data.platform_velocity]
	var speeds := parts.map(func(part: Vector3) -> float: return part.length())
	var rows: Array[Array] = [
		["Ground", ground],
		["Speed", "%.2f m/s" % data.real_velocity.length()],
		["", "kinematic %.1f, dynamic %.1f, platform %.1f" % speeds],
		["Contacts", "\n".join(contacts) if contacts else "none"],
	]
	return Markup.heading("Character", kcc) + Markup.table(rows)


## Who ran in each stage of the last move. A suppressed processor is struck out.
static func stages(kcc: KCC) -> String:
	var turns: Dictionary[String, PackedStringArray] = {}
	for entry: Dictionary in kcc.get_stage_trace():
		var stage := "  ".repeat(entry.depth) + Markup.plain(entry.stage)
		var title := Markup.name_of(entry.processor)
		if entry.suppressed:
			title = Markup.tint("[s]%s[/s]" % title, Markup.BAD)
		if stage not in turns:
			turns[stage] = PackedStringArray()
		if title not in turns[stage]:
			turns[stage].append(title)
	var rows: Array[Array] = []
	for stage: String in turns.keys().slice(0, MAX_STAGES):
		rows.append([stage, ", ".join(turns[stage])])
	if turns.size() > MAX_STAGES:
		rows.append(["", "and %d more stages" % (turns.size() - MAX_STAGES)])
	return "" if rows.is_empty() else Markup.heading("Stages", kcc) + Markup.table(rows)


static func mark(kcc: KCC, marks: Marks) -> void:
	var data := kcc.data
	var feet := data.target_position
	marks.pen(Markup.FAINT).circle(feet, data.up_direction, kcc.radius)
	marks.pen(Markup.ACCENT).arrow(feet, feet + data.real_velocity * LOOK_AHEAD)
	if data.is_grounded:
		var tip := data.ground_point + data.ground_normal * NORMAL_LENGTH
		marks.pen(Markup.GOOD).arrow(data.ground_point, tip)
	for hit: KCCHit in data.get_hits():
		if hit.kind != KCCHit.KIND_GROUND:
			marks.pen(Markup.BAD).arrow(hit.point, hit.point + hit.normal * NORMAL_LENGTH)
