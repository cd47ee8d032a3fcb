package logs

// A line's score is the share of the token target up to which it is worth keeping: a line that
// scores 0.25 is kept if the better lines took less than a quarter of the target.

// What a line scores for its own signal.
const (
	failureScore = 1.0
	locatedScore = 0.6
	troubleScore = 0.25
	warningScore = 0.2
	summaryScore = 0.4
	outlierScore = 0.4
	// rareScore is for a rare line among routine ones. It falls as rare lines get more common.
	rareScore   = 0.6
	rareCrowd   = 30.0
	sampleScore = 0.1
	headScore   = 0.2
	tailScore   = 0.8
	// minScore keeps a text with little to say from filling the target.
	minScore = 0.04
)

// What multiplies a signal's score.
const (
	earlyFactor       = 0.4 // at the start of the log; it rises to 1 at the end
	succeededFactor   = 0.6 // when the exit code is 0
	sameTextFactor    = 0.8 // when the very text has been seen
	sameCauseFactor   = 0.5 // each time the cause has been seen
	sameShapeFactor   = 0.8 // each time the shape has been seen
	sameFamilyFactor  = 0.9 // each time a weak signal's family has been seen
	routineLineFactor = 0.4 // for a routine line that is only near a signal
)

// How much of a signal's score reaches the next line, by what that line is.
const (
	reachNested  = 0.96
	reachAfter   = 0.85
	reachBefore  = 0.7
	reachBlank   = 0.9
	reachRoutine = 0.5
	reachHeading = 0.5
	reachPass    = 0.1
	reachPiece   = 0.7
	reachTail    = 0.85
	reachHead    = 0.6
)

// A line is routine when it has this many peers, and its shape is rare up to rareShape lines.
const (
	routinePeers = 8
	rareShape    = 3
)
