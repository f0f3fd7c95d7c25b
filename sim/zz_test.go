package sim
import ("testing";"slices";"maps";"strings")
func TestZZ(t *testing.T){ hubs:=slices.Sorted(maps.Keys(legalHubs)); c:=map[string]int{}
for i,p:=range allPairs(){ if strings.Contains(strings.Join(p.events,""),"restore"){ for s:=1;s<3;s++{ c[string(p.run(t,"",s+i))]++; c[string(p.run(t,hubs[(s+i)%len(hubs)],s))]++}}}; t.Log(c)}
