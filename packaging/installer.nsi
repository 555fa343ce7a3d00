; Installs for this user alone. The user's data lies elsewhere, and is never touched.
;   /S  no questions      /LOGIN  with /S, start at login      /D=FOLDER  last, and without quotes
SetCompressor ${COMPRESSOR}
!include common.nsh
!include MUI2.nsh
!include Sections.nsh
!insertmacro Describe "crunchbench installer"

!define APPS_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\crunchbench"
; As in crunchbench/desktop/login.py, so that the app's own switch is this one.
!define RUN_KEY "Software\Microsoft\Windows\CurrentVersion\Run"
!define APPROVED_KEY "Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run"
!define IN_BACKGROUND '"$INSTDIR\${LAUNCHER}" app --no-browser'
!define LIST "installed-files.txt"
!define SHORTCUT "$SMPROGRAMS\crunchbench.lnk"
; Having been asked to quit, the app may take this many quarters of a second to be gone.
!define PATIENCE 60

InstallDir "$LOCALAPPDATA\Programs\crunchbench"
InstallDirRegKey HKCU "${APPS_KEY}" InstallLocation
BrandingText "crunchbench ${VERSION}"
AllowSkipFiles off

Var Earlier     ; the folder of the copy that is installed already, if any
Var Folder      ; the one that StopApp, RemoveFiles and StartsFromFolder work on
Var WasRunning

!define MUI_ICON "${WORK}/icon.ico"
!define MUI_UNICON "${WORK}/icon.ico"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${WORK}/side.bmp"
!define MUI_WELCOMEPAGE_TITLE "Install crunchbench"
!define MUI_WELCOMEPAGE_TEXT "crunchbench reads BOINC's records, and tells you whether a new app \
  or setting made your card faster.$\n$\nIt is installed for you alone, and needs no \
  administrator rights. BOINC can keep running.$\n$\nIf you have an earlier crunchbench, this \
  replaces it, and keeps all your data."
!insertmacro MUI_PAGE_WELCOME

!define MUI_COMPONENTSPAGE_NODESC
!define MUI_PAGE_HEADER_TEXT "Start at login?"
!define MUI_PAGE_HEADER_SUBTEXT "You can change this later, in crunchbench."
!define MUI_COMPONENTSPAGE_TEXT_TOP "BOINC soon forgets which card and app version ran a task. \
  crunchbench records that while it runs, in the tray, so it works best if it starts when you log in."
!define MUI_COMPONENTSPAGE_TEXT_COMPLIST " "
!insertmacro MUI_PAGE_COMPONENTS

!define MUI_PAGE_CUSTOMFUNCTION_PRE SkipIfUpgrading
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES

!define MUI_FINISHPAGE_TITLE "crunchbench is installed"
!define MUI_FINISHPAGE_TEXT "It is in the Start menu, and shows its pages in your browser.$\n$\n\
  While it runs, its icon is in the tray, beside the clock. Click the icon to open the page, or \
  right-click it to quit."
!define MUI_FINISHPAGE_RUN "$INSTDIR\${LAUNCHER}"
!define MUI_FINISHPAGE_RUN_TEXT "Open crunchbench now"
!insertmacro MUI_PAGE_FINISH

!define MUI_UNCONFIRMPAGE_TEXT_TOP "crunchbench will be removed. Your recorded tasks and notes stay, \
  in $LOCALAPPDATA\crunchbench."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; NSIS wants a copy of each function for the uninstaller.
!macro SharedFunctions un
  ; Sets the error flag if Python runs from $Folder. Windows lets nobody write to a running program.
  Function ${un}CheckUnused
    ClearErrors
    ${If} ${FileExists} "$Folder\python\${PYTHON_DLL}"
      FileOpen $0 "$Folder\python\${PYTHON_DLL}" a
      FileClose $0
    ${EndIf}
  FunctionEnd

  ; The app is asked, never killed: it may have BOINC's settings to put back.
  Function ${un}StopApp
    Call ${un}CheckUnused
    ${IfNot} ${Errors}
      Return
    ${EndIf}
    StrCpy $WasRunning yes
    DetailPrint "Asking crunchbench to quit"
    ${Do}
      ExecWait '"$Folder\python\pythonw.exe" -m crunchbench app --quit'
      ${For} $1 1 ${PATIENCE}
        Call ${un}CheckUnused
        ${IfNot} ${Errors}
          Return
        ${EndIf}
        Sleep 250
      ${Next}
    ${LoopWhile} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "crunchbench is still \
      running. Quit it from its icon in the tray, and stop any of its commands in a terminal." \
      /SD IDCANCEL IDRETRY`
    Abort "crunchbench is still running, so nothing was changed."
  FunctionEnd

  ; Only what the list names. A folder goes only if that leaves it empty.
  Function ${un}RemoveFiles
    ${IfNot} ${FileExists} "$Folder\${LIST}"
      Return
    ${EndIf}
    DetailPrint "Removing the files in $Folder"
    SetDetailsPrint none
    FileOpen $0 "$Folder\${LIST}" r
    ${Do}
      FileRead $0 $1
      StrCpy $1 $1 -2
      StrCpy $2 $1 1 -1
      ${If} $2 == "\"
        RMDir "$Folder\$1"
      ${ElseIf} $1 != ""
        Delete "$Folder\$1"
      ${EndIf}
    ${LoopUntil} $1 == ""
    FileClose $0
    Delete "$Folder\uninstall.exe"
    Delete "$Folder\${LIST}"
    RMDir "$Folder"
    SetDetailsPrint both
  FunctionEnd

  ; $0 is "yes" if what starts at login is the copy in $Folder.
  Function ${un}StartsFromFolder
    ReadRegStr $0 HKCU "${RUN_KEY}" crunchbench
    StrLen $1 '"$Folder\'
    StrCpy $0 $0 $1
    ${If} $0 == '"$Folder\'
      StrCpy $0 yes
    ${EndIf}
  FunctionEnd
!macroend
!insertmacro SharedFunctions ""
!insertmacro SharedFunctions "un."

Section "crunchbench"
  SectionIn RO
  ${If} ${FileExists} "$INSTDIR\python\python.exe"
  ${AndIfNot} ${FileExists} "$INSTDIR\${LIST}"
    MessageBox MB_OK|MB_ICONSTOP "$INSTDIR holds a Python that this installer did not put there. \
      Choose another folder." /SD IDOK
    Abort "Nothing was changed."
  ${EndIf}
  ${If} $Earlier != ""
    StrCpy $Folder $Earlier
    Call StopApp
    Call RemoveFiles
  ${EndIf}
  StrCpy $Folder $INSTDIR
  Call StopApp
  Call RemoveFiles

  ; The list and the uninstaller come first, so that half an installation can be removed too.
  SetOutPath $INSTDIR
  File "${WORK}/${LIST}"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  DetailPrint "Copying the files"
  SetDetailsPrint none
  File /r "${FOLDER}/*"
  SetDetailsPrint both

  ; A program holds the folder that it starts in, and so would any browser that it opens.
  SetOutPath $PROFILE
  CreateShortcut "${SHORTCUT}" "$INSTDIR\${LAUNCHER}"
  WriteRegStr HKCU "${APPS_KEY}" DisplayName "crunchbench"
  WriteRegStr HKCU "${APPS_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${APPS_KEY}" DisplayIcon "$INSTDIR\${LAUNCHER}"
  WriteRegStr HKCU "${APPS_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${APPS_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${APPS_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${APPS_KEY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${APPS_KEY}" NoModify 1
  WriteRegDWORD HKCU "${APPS_KEY}" NoRepair 1
SectionEnd

Section "Start when I log in" AtLogin
SectionEnd

; An entry that is ours already may hold the user's own arguments, so it stays as it is.
Section
  Call StartsFromFolder
  ${If} ${SectionIsSelected} ${AtLogin}
    ${If} $0 != yes
      WriteRegStr HKCU "${RUN_KEY}" crunchbench '${IN_BACKGROUND}'
      DeleteRegValue HKCU "${APPROVED_KEY}" crunchbench
    ${EndIf}
  ${ElseIf} $0 == yes
    DeleteRegValue HKCU "${RUN_KEY}" crunchbench
  ${EndIf}
SectionEnd

Function .onInit
  ReadRegStr $Earlier HKCU "${APPS_KEY}" InstallLocation
  ${GetParameters} $0
  ClearErrors
  ${GetOptions} $0 "/LOGIN" $1
  ${IfNot} ${Errors}
    Return
  ${EndIf}
  ; An upgrade keeps the user's choice, and nothing is set to start unasked.
  ${If} $Earlier != ""
    StrCpy $Folder $Earlier
    Call StartsFromFolder
    ${If} $0 != yes
      !insertmacro UnselectSection ${AtLogin}
    ${EndIf}
  ${ElseIf} ${Silent}
    !insertmacro UnselectSection ${AtLogin}
  ${EndIf}
FunctionEnd

Function SkipIfUpgrading
  ${If} $Earlier == $INSTDIR
    Abort
  ${EndIf}
FunctionEnd

; With no last page to offer it, the recording must not be left stopped.
Function .onInstSuccess
  ${If} ${Silent}
  ${AndIf} $WasRunning == yes
    Exec '${IN_BACKGROUND}'
  ${EndIf}
FunctionEnd

Section Uninstall
  StrCpy $Folder $INSTDIR
  Call un.StopApp
  Call un.StartsFromFolder
  ${If} $0 == yes
    DeleteRegValue HKCU "${RUN_KEY}" crunchbench
    DeleteRegValue HKCU "${APPROVED_KEY}" crunchbench
  ${EndIf}
  Call un.RemoveFiles
  Delete "${SHORTCUT}"
  DeleteRegKey HKCU "Software\Classes\AppUserModelId\crunchbench" ; made by the first notification
  DeleteRegKey HKCU "${APPS_KEY}"
SectionEnd
