package refusal

import (
	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the cells about a group's retention chain. None publishes a rightful manifest, so the chain always awaits its first.

// anchored adds the steps that sign in a member and give the shared group of its workspace a control.
func (t *trial) anchored(role int, who member) *line {
	l := t.signIn(role, who)
	t.prepare(l, "BLOB with the group's control", blob.taken, just(blobOf(who.Genesis(sharedGroup))))
	return l
}

func manifests() []cell {
	malformed, first := refused(wire.Malformed), wire.Position{Next: 1}
	chain := func(name string, way results.Way, check results.CheckName, tries string, script func(*trial, *line)) cell {
		return blob.cell(name, way, check, "BLOB with "+tries, func(t *trial) { script(t, t.anchored(plan.Subject, t.me)) }).needing(aStorage, ownWorkspace)
	}
	return []cell{
		chain("manifest-signer", results.Unproved, results.StrangersStayOut, "a manifest that the group's verifier has not signed", func(t *trial, l *line) {
			m := t.Keys.Manifest(sharedGroup, first, nil)
			m.Signature = t.Keys.Signer.Sign(t.me.key, m.Signed())
			t.ask(l, t.Cell.Tries, malformed, blobOf(m))
		}),
		chain("manifest-out-of-turn", results.OutOfTurn, results.WrongFramesRefused, "a manifest that does not follow its chain", func(t *trial, l *line) {
			try := func(what string, at wire.Position) {
				t.ask(l, "a first manifest "+what, malformed, blobOf(t.Keys.Manifest(sharedGroup, at, nil)))
			}
			try("with the sequence 2", wire.Position{Next: 2})
			try("that names one before it", wire.Position{Next: 1, Previous: new(t.randomID())})
			try("of an epoch that has no control", wire.Position{Next: 1, Epoch: 1})
		}),
		chain("manifest-size", results.OverSize, results.LimitsHold, "a manifest of 4,097 files", func(t *trial, l *line) {
			files := make([]wire.ID, wire.MaxManifest+1)
			for i := range files {
				files[i] = t.randomID()
			}
			t.ask(l, t.Cell.Tries, refused(wire.Malformed, wire.TooLarge), blobOf(t.Keys.Manifest(sharedGroup, first, files)))
		}),
		chain("control-signer", results.Unproved, results.StrangersStayOut, "a control that the verifier before it has not signed", func(t *trial, l *line) {
			c := wire.Control{Group: t.Keys.Groups[sharedGroup], Epoch: 1, Verifier: t.me.key.Public(), Previous: new(t.Keys.Genesis(sharedGroup).Digest())}
			c.Signature = t.Keys.Signer.Sign(t.me.key, c.Signed())
			t.ask(l, t.Cell.Tries, malformed, blobOf(c))
		}),
		chain("chain-of-other-workspace", results.OtherWorkspace, results.StrangersStayOut, "a control or a manifest for another workspace's group", func(t *trial, l *line) {
			t.anchored(plan.Writer, t.neighbour())
			t.ask(l, "its control", refused(wire.NotAdmitted), blobOf(t.Neighbour.Genesis(sharedGroup)))
			t.ask(l, "a manifest for it", refused(wire.NotAdmitted), blobOf(t.Neighbour.Manifest(sharedGroup, first, nil)))
		}).needing(aNeighbour),
	}
}
