import numpy as np
MEASURES = ("ridgelets 0", "ridgelets 1", "ridgelets 2", "ridgelets 3", "size functions", "strokes")
WEIGHTS = np.array([0.0, 0.15, 0.15, 0.0, 0.0, 0.7])
THRESHOLD = 0.5
DIGITS = 4
NM='mis wor led din dou hol rgh str pen px cx ins att for lin lou sla dsh txt wrd wir step r0 r1 r2 r3 sf'.split()
def costs_of(differences):
    d = dict(zip(NM, differences.T))
    c = {k:np.minimum(d[k],.25) for k in 'dou att for lin lou ins led'.split()}
    s=3/d['cx'].clip(1.5,12); cl=1/(1+(d['rgh']/.2)**2); nt=1/(1+(d['txt']/.3)**2); sm=np.log(40/d['px']).clip(0)
    g=13*d['mis']*(.17+cl+.7*sm)+5*np.minimum(d['wor'],.12)*cl+.75*np.minimum(d['hol'],2)+s*(4*c['led']+4.4*c['dou']+1.6*c['att']+.45*c['for']+1.9*c['ins']*(.6+nt)+1.3*d['str'])+.7*np.minimum(d['din'],.5)*(.4+nt)+.45*(d['ins']+.3*d['att']+.3*d['lin'])+sm*(11*d['r2']+6.6*c['att']+5*c['for']+3.5*d['str'])+1.5*d['wrd']+.1*d['wir']+1.8*s*np.minimum(d['sla'],.5)
    return np.column_stack([differences[:, 22:] *27*s[:,None], g/.7])
def fuse(costs, weights=WEIGHTS):
    return 2 ** -(costs @ weights)
