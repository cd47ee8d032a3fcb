package logs

import "dsh-shell-sidecar/handlers/squeeze/logs/lex"

// A ranker holds the tables that scoring reuses from one window to the next.
type ranker struct {
	shapes, families, seen table
	shapeCounts            []int32   // by line
	signals                []float32 // by line: the score for its own signal
}

// scoreLog scores the lines of one window, and returns how often each kind of problem occurs in it.
func (j *job) scoreLog(lines []line, s *scanner) []causeCount {
	rare := s.markRoutine(lines)
	s.scoreSignals(j, lines)
	s.scoreRare(lines, rare)
	s.scoreOutliers(j, lines)
	spreadForward(lines, s.signals)
	spreadBackward(lines, s.signals)
	if j.Errors {
		j.scoreGoTests(lines, &s.scratch)
		j.scoreThreadDump(lines, &s.scratch)
	}
	j.scoreEnds(lines)
	return s.countCauses(lines)
}

// markRoutine marks the lines that have many peers, and returns how many others there are. The peers
// of a common shape are its lines. Those of a rare shape are the other rare shapes of its family, so
// "Compiling serde" is routine among other crates, while one odd system call among a thousand is not.
func (r *ranker) markRoutine(lines []line) (rare int) {
	r.shapes.reset(len(lines) / 4)
	r.families.reset(len(lines) / 8)
	for i := range lines {
		*r.shapes.at(lines[i].Shape) += 1 + lines[i].copies
	}
	r.shapeCounts = r.shapeCounts[:0]
	for i := range lines {
		count := *r.shapes.at(lines[i].Shape)
		r.shapeCounts = append(r.shapeCounts, count)
		if count < routinePeers {
			r.families.next(lines[i].Family)
		}
	}
	for i := range lines {
		l := &lines[i]
		if r.shapeCounts[i] >= routinePeers || *r.families.at(l.Family) >= 2*routinePeers {
			l.marks |= routine
		} else if !l.Is(lex.Blank) {
			rare++
		}
	}
	return rare
}

func (j *job) signalScore(l *line) float32 {
	var score float32
	switch {
	case l.Signal == lex.Failure && j.Errors:
		return failureScore
	case l.Signal == lex.Located && j.Errors:
		score = locatedScore
	case l.Signal == lex.Trouble && j.Errors:
		score = troubleScore
	case l.Signal == lex.Warning && j.Warnings:
		score = warningScore
	}
	if l.Is(lex.Summary) {
		return max(score, summaryScore)
	}
	return score
}

// scoreSignals scores each line that signals something. Repeats of a cause score less and less, so
// the one failure that differs outranks the sixty that do not.
func (r *ranker) scoreSignals(j *job, lines []line) {
	r.signals = append(r.signals[:0], make([]float32, len(lines))...)
	r.seen.reset(len(lines) / 16)
	for i := range lines {
		l := &lines[i]
		score := j.signalScore(l)
		if score == 0 {
			continue
		}
		if r.seen.next(l.text) > 0 {
			score *= sameTextFactor
		}
		score *= power(sameCauseFactor, r.seen.next(l.Cause)) * power(sameShapeFactor, r.seen.next(^l.Shape))
		if l.Signal < lex.Located {
			score *= power(sameFamilyFactor, r.seen.next(l.Family+1))
		}
		score *= earlyFactor + (1-earlyFactor)*float32(l.end)/float32(len(j.data))
		if j.ExitCode == 0 && l.Signal > lex.Warning {
			score *= succeededFactor
		}
		r.signals[i], l.score = score, score
		l.marks |= notable
	}
}

func power(base float32, n int) float32 {
	result := float32(1)
	for ; n > 0; n-- {
		if result *= base; result < minScore/2 {
			return 0
		}
	}
	return result
}

// scoreRare scores the lines that stand out without a keyword, and one sample of each shape that
// makes up much of the log.
func (r *ranker) scoreRare(lines []line, rare int) {
	score := rareScore * rareCrowd / (rareCrowd + float32(rare))
	r.seen.reset(rare)
	for i := range lines {
		l := &lines[i]
		switch {
		case l.Is(lex.Blank|lex.Rule|lex.Frame) || l.Signal == lex.Pass:
		case !l.has(routine):
			l.raise(score * power(sameShapeFactor, r.seen.next(l.Shape)))
			l.marks |= notable
		case int(r.shapeCounts[i])*10 >= len(lines) && r.seen.next(l.Shape) == 0:
			l.raise(sampleScore)
		}
	}
}

func (l *line) raise(score float32) { l.score = max(l.score, score) }

// reach returns how much of a neighbour's score passes into a line, given what an ordinary line passes.
func (l *line) reach(ordinary float32) float32 {
	switch {
	case l.Is(lex.Blank | lex.Rule):
		return reachBlank
	case l.Signal == lex.Pass:
		return reachPass
	case l.Is(lex.Heading):
		return reachHeading
	case l.has(routine):
		return min(ordinary, reachRoutine)
	}
	return ordinary
}

// raiseNear scores a line for being near something that scored.
func (l *line) raiseNear(score float32) {
	if l.has(routine) {
		score *= routineLineFactor
	}
	l.raise(score)
}

// spreadForward passes each signal's score to the lines after it. It goes furthest through what is
// nested under the signal: a trace, an assertion's diff, a compiler's snippet.
func spreadForward(lines []line, signals []float32) {
	var heat float32
	var indent uint8
	for i := range lines {
		l := &lines[i]
		if l.has(continued) {
			l.raise(lines[i-1].score * reachPiece)
		} else if heat >= minScore {
			nested := l.Is(lex.Frame) || l.Indent > indent && l.Signal != lex.Pass && l.Shape != lines[i-1].Shape
			if nested {
				heat *= reachNested
				l.raise(heat)
			} else {
				heat *= l.reach(reachAfter)
				l.raiseNear(heat)
			}
		}
		if signal := signals[i]; signal > 0 && signal >= heat && l.Signal > lex.Pass {
			heat, indent = signal, l.Indent
		}
	}
}

// spreadBackward passes each signal's score to the lines that led up to it.
func spreadBackward(lines []line, signals []float32) {
	var heat float32
	for i := len(lines) - 1; i >= 0; i-- {
		l := &lines[i]
		if heat >= minScore {
			heat *= l.reach(reachBefore)
			l.raiseNear(heat)
		}
		if l.Signal > lex.Pass {
			heat = max(heat, signals[i])
		}
	}
}

// scoreEnds scores the start and the end of the log. Routine lines there still fold.
func (j *job) scoreEnds(lines []line) {
	if lines[0].start == 0 {
		heat := float32(headScore)
		for i := 0; i < len(lines) && lines[i].number-j.FirstLine < j.HeadLines && heat >= minScore; i++ {
			lines[i].raiseNear(heat)
			heat *= lines[i].reach(reachHead)
		}
	}
	last := &lines[len(lines)-1]
	if lineEnd(j.data, last.end)+1+int(last.copies)*(last.end-last.start+1) >= len(j.data) {
		heat := float32(tailScore)
		for i := len(lines) - 1; i >= 0 && last.number-lines[i].number < j.TailLines && heat >= minScore; i-- {
			lines[i].raiseNear(heat)
			heat *= lines[i].reach(reachTail)
		}
	}
}

// A causeCount says how many lines report one problem.
type causeCount struct {
	cause uint64
	lines int
}

// causeCounts holds exact totals. Once it is full, new causes go uncounted.
type causeCounts map[uint64]int

const maxCauses = 1 << 16

func (r *ranker) countCauses(lines []line) []causeCount {
	var counts []causeCount
	r.seen.reset(len(lines) / 16)
	for i := range lines {
		l := &lines[i]
		if l.Signal <= lex.Pass || l.has(continued) {
			continue
		}
		index := r.seen.at(l.Cause)
		if *index == 0 {
			counts = append(counts, causeCount{cause: l.Cause})
			*index = int32(len(counts))
		}
		counts[*index-1].lines += 1 + int(l.copies)
	}
	return counts
}

func (c *causeCounts) merge(counts []causeCount) {
	if *c == nil {
		*c = make(causeCounts, len(counts))
	}
	for _, count := range counts {
		if total, known := (*c)[count.cause]; known || len(*c) < maxCauses {
			(*c)[count.cause] = total + count.lines
		}
	}
}
