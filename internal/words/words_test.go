package words

import "testing"

func TestOnlyAWordChangesItsCase(t *testing.T) {
	for clause, sentence := range map[string]string{
		"": "", "the relay": "The relay", "é": "É", "† late": "† late",
		"no-silent-loss failed": "no-silent-loss failed", "ack.p99 rose": "ack.p99 rose", "WEALD_RELAY_LIVE is off": "WEALD_RELAY_LIVE is off",
	} {
		if Capital(clause) != sentence || Clause(sentence+".") != clause {
			t.Errorf("%q gives %q, and back %q", clause, Capital(clause), Clause(sentence+"."))
		}
	}
}
